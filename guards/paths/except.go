package paths

import "slices"

// excepted reports whether the except list lifts a denial from a location.
func (c *check) excepted(d denial, l location) bool {
	return slices.ContainsFunc(c.except, func(e denial) bool {
		if !c.surelyCovers(e, l) {
			return false
		}
		// A name that is denied at any depth is still denied inside an excepted folder.
		inner := denial{anchor: e.anchor, glob: e.glob + "/" + d.glob}
		return d.anchor != "" || !c.surelyCovers(inner, l)
	})
}

// surelyCovers is covers for a list that permits, so it does not guess where an unknown folder is.
func (c *check) surelyCovers(e denial, l location) bool {
	switch {
	case e.anchor == "":
		return match("**/"+e.glob, l.rest)
	case e.anchor == "./":
		return below(c.project, e.glob, l)
	case e.anchor == "~/" && c.home.absolute():
		return below(c.home, e.glob, l)
	}
	return below(location{anchor: e.anchor}, e.glob, l)
}
