package transcript

import "github.com/guardrail/guardrail/internal/engine/jsondoc"

// Reply is what a model answered.
type Reply struct {
	Body    jsondoc.Value
	Choices []Choice
	// Other holds the text beside the choices, read with the Opaque keys.
	Other  []jsondoc.Value
	Opaque jsondoc.Keys
	// Echoed holds what repeats the request. Only the guards that mask read it.
	Echoed []jsondoc.Value
	// Aside is true for a reply that is no answer, such as a conversation that was compacted.
	Aside bool
	// Blanks empty the copies of the text that are not checked.
	Blanks []jsondoc.Replacement
	// Usage is nil if the upstream gave no count.
	Usage *Usage
}

// Choice is one of a reply's alternatives. Most replies have one.
type Choice struct {
	*Transcript
	// Echoes empty what repeats or points into the text. They apply once that was changed.
	Echoes []jsondoc.Replacement
	// Mend, if set, returns more edits of that kind, which depend on the ones that were made.
	Mend func(edits []jsondoc.Replacement) []jsondoc.Replacement
	// Sound is true if the choice has audio, which cannot be masked.
	Sound bool
}

// Usage counts tokens. Input leaves out those that the provider counts apart as cached.
type Usage struct {
	InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int64
}
