package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const (
	maxGroups = 9
	maxDigits = 24
)

// A number is the groups of digits from some place on. An item is made of its first few.
type number struct {
	s      string
	groups [maxGroups]group
	count  int
	digits [maxDigits]byte
	// start is before any "+" or "(".
	start       int
	plus, paren bool

	nearest cue
	asked   bool
}

type group struct {
	start, end int
	total      int    // digits up to its end
	gap        string // what parts it from the group before
}

func (g group) len() int { return g.end - g.start }

func numberAt(s string, i int) item {
	// A table of single digits would be slow to read nine groups at a time.
	if scan.At(s, i+1) == ' ' && scan.At(s, i+3) == ' ' && scan.At(s, i-1) == ' ' && scan.IsDigit(scan.At(s, i-2)) {
		return item{}
	}
	n := number{s: s, start: i}
	return n.item()
}

func (n *number) item() item {
	i := n.start
	n.read(i)
	if n.count == 0 {
		return item{}
	}
	if end := n.ipv4(); end > 0 {
		return item{ipAddress, i, end}
	}
	if n.groups[n.count-1].total < minPhone {
		return item{}
	}
	n.readOpening()
	isDay := n.count == 3 && n.shaped(4, 2, 2) && !n.plus && n.isDate(3) // the commonest number in a tool's result
	if isDay || !n.opens() {
		return item{}
	}
	if !n.plus {
		if end := n.cnID(); end > 0 {
			return item{cnID, i, end}
		}
		if end := n.card(); end > 0 {
			return item{creditCard, i, end}
		}
		if end := n.ssn(); end > 0 {
			return item{usSSN, i, end}
		}
		if end := n.itin(); end > 0 {
			return item{usITIN, i, end}
		}
	}
	if end := n.phone(); end > 0 {
		return item{phone, n.start, end}
	}
	return item{}
}

func (n *number) read(i int) {
	s, total, gap := n.s, 0, ""
	for n.count < maxGroups {
		start := i
		for ; scan.IsDigit(scan.At(s, i)); i++ {
			if total == maxDigits {
				return
			}
			n.digits[total] = s[i]
			total++
		}
		n.groups[n.count] = group{start, i, total, gap}
		n.count++
		gap = gapAt(s, i)
		width := len(gap)
		if encoded := n.encodedSpaceAt(i); encoded > 0 {
			gap, width = " ", encoded
		}
		if gap == "" {
			return
		}
		i += width
	}
}

// encodedSpaceAt returns the length of a URL's space at s[i], if a digit follows it.
func (n *number) encodedSpaceAt(i int) int {
	width := spaceAt(n.s, i)
	if width == 0 || n.s[i] == ' ' || !scan.IsDigit(scan.At(n.s, i+width)) {
		return 0
	}
	// Outside the value of a parameter, a plus sign adds.
	before := n.s[:n.start]
	isParameter := strings.HasSuffix(before, "=") || scan.HasSuffixFold(before, "%2b")
	if n.s[i] == '+' && !isParameter {
		return 0
	}
	return width
}

// gapAt returns the separator at s[i], if a digit follows it.
func gapAt(s string, i int) string {
	if c := scan.At(s, i); (c == ' ' || c == '-' || c == '.') && scan.IsDigit(scan.At(s, i+1)) {
		return s[i : i+1]
	}
	for end := i + 1; end <= i+3 && end < len(s); end++ {
		if scan.IsDigit(s[end]) {
			switch gap := s[i:end]; gap {
			case "/", "(", ")", " (", ") ", ")-", "-(", ").", " - ", " / ", "- ", "  ", ") (", ")(":
				return gap
			}
			break
		}
	}
	return ""
}

// readOpening takes in the "+" and "(" of "+1", "+ 1", "(202) ", "(+86)" and "+(86)".
func (n *number) readOpening() {
	closed := n.count > 1 && n.groups[1].gap[0] == ')' || n.count > 2 && n.groups[0].len() <= 2 && n.groups[2].gap[0] == ')' &&
		(n.groups[1].gap == " " || n.groups[1].gap == "-")
	if closed && scan.At(n.s, n.start-1) == '(' {
		n.start, n.paren = n.start-1, true
	}
	if strings.HasSuffix(n.s[:n.start], "+ ") && n.count > 2 && n.groups[0].len() <= 3 && n.groups[1].gap == " " &&
		!scan.IsDigit(scan.At(n.s, n.start-4)) && n.groups[n.count-1].len() != 3 {
		n.start--
	}
	if scan.HasSuffixFold(n.s[:n.start], "%2b") {
		n.start, n.plus = n.start-len("%2b"), true
		return
	}
	if scan.At(n.s, n.start-1) == '+' && !scan.IsDigit(scan.At(n.s, n.start-2)) {
		n.start, n.plus = n.start-1, true
		if closed && !n.paren && scan.At(n.s, n.start-1) == '(' {
			n.start, n.paren = n.start-1, true
		}
	}
}

// opens reports whether an item may start here, rather than a word, a decimal or an identifier going on.
func (n *number) opens() bool {
	before, earlier := scan.At(n.s, n.start-1), scan.At(n.s, n.start-2)
	switch {
	case n.paren:
		return true
	case before == '.':
		// In Chinese an item of a list has no space after its number.
		listed := n.shaped(11) && scan.At(n.s, n.groups[0].end) >= 0x80 && earlier != '0' && !scan.IsDigit(scan.At(n.s, n.start-3))
		return !scan.IsDigit(earlier) || listed
	case before == ',' && scan.IsDigit(earlier) && n.shaped(3) && n.count > 1 && n.groups[1].gap[0] == ' ':
		return false // thousands
	case before == '-' && scan.IsDigit(earlier), before == '$':
		return false
	case before == '-' && scan.IsLetter(earlier), before == '_' && scan.IsAlnum(earlier), !scan.StartsWord(n.s, n.start):
		return n.cue().words == 0 && n.cue().kind >= cueCard
	}
	return true
}

// closes reports whether an item may end at s[end].
func (n *number) closes(end int) bool {
	after, later := scan.At(n.s, end), scan.At(n.s, end+1)
	switch after {
	case '.':
		return !scan.IsDigit(later)
	case '-', '_':
		// A word may follow, but not the next part of a UUID or a serial number.
		return !scan.IsDigit(later) && (!scan.IsHex(later) || !scan.IsHex(scan.At(n.s, end+2)) || !scan.IsHex(scan.At(n.s, end+3)))
	}
	return !scan.IsAlnum(after)
}

// alone reports whether the first count groups have no other digits beside them, as they would in a table.
func (n *number) alone(count int) bool {
	return count == n.count && (scan.At(n.s, n.start-1) != ' ' || !scan.IsDigit(scan.At(n.s, n.start-2)))
}

// shaped reports whether the first groups have these lengths.
func (n *number) shaped(lengths ...int) bool {
	for i, length := range lengths {
		if i >= n.count || n.groups[i].len() != length {
			return false
		}
	}
	return true
}

// evenly reports whether one separator, among those given, parts the first count groups.
func (n *number) evenly(count int, gaps string) bool {
	for _, g := range n.groups[1:count] {
		if g.gap != n.groups[1].gap || strings.Trim(g.gap, gaps) != "" {
			return false
		}
	}
	return true
}

// value reads the digits from one position up to another.
func (n *number) value(from, to int) (v int) {
	for _, c := range n.digits[from:to] {
		v = v*10 + int(c-'0')
	}
	return v
}

func (n *number) cue() cue {
	if !n.asked {
		n.nearest, n.asked = cueBefore(n.s, n.start), true
	}
	return n.nearest
}
