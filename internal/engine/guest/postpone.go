package guest

// Postpone leaves the programs of configure's patterns to the first search that needs each, which in most texts
// is none. It is for patterns that are known to compile. Call it before the library is used.
func (l *Library) Postpone() { l.budget = l.budget.Lazily() }
