package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const (
	minPhone = 7
	maxPhone = 15 // E.164
	// maxLocal is the most digits that a number written in groups has without a country code.
	maxLocal = 12
)

func (n *number) phone() (end int) {
	if n.plus {
		if end = n.international(0); end > 0 {
			return end
		}
		n.start, n.plus, n.paren = n.groups[0].start, false, false // it was a sum, or a space in a URL
	}
	for _, format := range [...]int{n.northAmerican(), n.chinese()} {
		if end = n.endAfter(format); end > 0 {
			// Nothing but its first digits tells a bare number from an order's, or from an amount.
			if format == 1 && n.isQuantity(end) {
				return 0
			}
			return end
		}
	}
	if n.isInHexDump() {
		return 0
	}
	if n.value(0, 2) == 0 && n.groups[0].len() > 1 && n.count > 2 && !n.isCodePoints() && scan.At(n.s, n.start-1) != '/' && n.groups[0].len() <= 5 && n.alone(n.count) && !n.isBinary() {
		if end = n.international(2); end > 0 {
			return end
		}
	}
	return n.local()
}

// endAfter returns where a number of count groups ends, with its extension, or 0 if it cannot end there.
func (n *number) endAfter(count int) int {
	if count == 0 {
		return 0
	}
	open := n.paren
	for _, g := range n.groups[1:count] {
		if strings.IndexByte(g.gap, ')') >= 0 {
			if !open {
				return 0
			}
			open = false
		}
		open = open || g.gap[len(g.gap)-1] == '('
	}
	end := extensionEnd(n.s, n.groups[count-1].end)
	isTime := n.groups[count-1].len() <= 2 && scan.At(n.s, end) == ':' && scan.IsDigit(scan.At(n.s, end+1))
	if open || isTime || !n.closes(end) {
		return 0
	}
	return end
}

var (
	digits       = scan.Of("0123456789")
	beforeMarker = scan.Of(" ,;")
	afterMarker  = scan.Of(" .:=")
)

func extensionEnd(s string, end int) int {
	i := beforeMarker.Skip(s[:min(len(s), end+2)], end)
	if c := scan.At(s, i) | 0x20; c != 'e' && c != 'x' && c < 0x80 {
		return end
	}
	for _, marker := range [...]string{"extension", "extn", "ext", "x", "转", "轉", "分机", "分機"} {
		if scan.HasPrefixFold(s[i:], marker) {
			i += len(marker)
			i = afterMarker.Skip(s[:min(len(s), i+2)], i)
			if last := digits.Skip(s[:min(len(s), i+7)], i); last > i && last-i < 7 && !scan.IsLetter(scan.At(s, last)) {
				return last
			}
			break
		}
	}
	return end
}

// international reads a country code that starts after skip digits.
func (n *number) international(skip int) (end int) {
	code, shortest, longest := country(n.digits[skip:])
	if code == 0 || n.isSignedFigure() {
		return 0
	}
	prefix := skip + code
	if n.digits[prefix] == '0' && n.value(skip, prefix) != 39 { // a trunk prefix; only Italy dials it from abroad
		prefix++
	}
	for i, g := range n.groups[:n.count] {
		national := g.total - prefix
		if national > longest || end > 0 && (g.len() == 1 && g.gap == " " || n.breaksBefore(i)) {
			break
		}
		if national >= shortest {
			end = max(end, n.endAfter(i+1))
		}
	}
	// People mistype and invent numbers, so a wrong length alone does not clear one.
	if last := n.groups[n.count-1]; end == 0 && skip == 0 && last.total >= 9 && last.total <= maxPhone && (n.count > 2 || n.cue().kind == cuePhone) {
		return n.endAfter(n.count)
	}
	if n.count == 1 && n.isRound(1) && n.value(code+2, n.groups[0].total) == 0 && n.cue().kind != cuePhone {
		return 0
	}
	return end
}

// breaksBefore reports whether a space before group i parts two numbers, given that the first could end there.
func (n *number) breaksBefore(i int) bool {
	last := n.groups[i-1]
	if n.groups[i].gap == " " {
		return last.len() >= minPhone || (last.gap == "-" || last.gap == ".") && (last.len() != 3 || last.total > 8 || n.groups[i].len() != 2)
	}
	return len(n.groups[i].gap) > 1 && n.groups[i].gap[0] != ')' && n.groups[i].gap != last.gap || n.groups[i].gap == "/" && last.gap != "/"
}

// northAmerican returns the groups in a number such as (202) 555-0143 or 1-202-555-0143, or 0.
func (n *number) northAmerican() (count int) {
	switch {
	case n.shaped(3, 3, 4):
		count = 3
	case n.shaped(1, 3, 3, 4) && n.digits[0] == '1', n.shaped(3, 3, 3, 4) && n.value(0, 3) == 1:
		count = 4
	default:
		return 0
	}
	area, exchange, line := n.groups[count-3], n.groups[count-2], n.groups[count-1]
	switch {
	case n.s[area.start] < '2':
	case exchange.gap[0] == ')', line.gap == "-" && exchange.gap != ".", line.gap == "." && exchange.gap == ".":
		return count
	case line.gap == " " && exchange.gap == " " && n.s[exchange.start] >= '2' && !n.isRound(count):
		// In a table of figures it needs a cue. Two phones side by side are no table.
		twin := n.count == 6 && n.shaped(3, 3, 4, 3, 3, 4) || count == n.count && followsTwin(n.s, n.start)
		if twin || n.alone(count) && n.cue().kind != cueOther && !n.isScale(count) {
			return count
		}
	}
	return 0
}

func followsTwin(s string, start int) bool {
	const shape = "000 000 0000 "
	for i := range len(shape) {
		if c := scan.At(s, start-len(shape)+i); scan.IsDigit(c) != (shape[i] == '0') {
			return false
		}
	}
	return true
}

// chinese returns the groups in a mobile number, or in a landline with its area code, or 0.
func (n *number) chinese() (count int) {
	first, at := 0, 0
	if code := n.groups[0]; n.value(0, 2) == 86 && (code.len() == 2 || code.len() == 13) {
		first, at = 2/code.len(), 2
	} else if n.value(0, 4) == 86 && (code.len() == 4 || code.len() == 15) {
		first, at = 4/code.len(), 4
	}
	for i := first; i < min(n.count, first+3); i++ {
		g := n.groups[i]
		if i > first && (g.len() < 3 || g.gap == "." && g.len() != 4 || g.gap == "/") {
			break
		}
		if g.total == at+11 && isMobilePrefix(n.value(at, at+3)) && (i == first || n.groups[first].total == at+3) {
			return i + 1
		}
	}
	return n.chineseLandline()
}

func (n *number) chineseLandline() (count int) {
	area := n.groups[0].len()
	hasArea := n.digits[0] == '0' && n.digits[1] != '0' && (area == 3 || area == 4) && (n.paren || n.groups[1].gap == "-")
	switch {
	case hasArea && (n.shaped(area, 7) || n.shaped(area, 8)):
		return 2
	case hasArea && n.shaped(area, 4, 4) && n.groups[2].gap == " ":
		return 3
	}
	return 0
}

func isMobilePrefix(prefix int) bool {
	switch prefix {
	case 140, 141, 142, 143, 144, 154, 160, 161, 163, 164, 168, 169, 179, 194:
		return false
	}
	return 130 <= prefix && prefix <= 199
}

// local takes any other number that its form or the words beside it show to be a phone's.
func (n *number) local() (end int) {
	if n.count == maxGroups && !n.alone(n.count) && n.cue().kind < cueCall { // the middle of a table
		return 0
	}
	count := n.localGroups()
	if end = n.endAfter(count); end == 0 || n.isDate(count) || n.isFigure(count) {
		return 0
	}
	total, cue := n.groups[count-1].total, n.cue()
	trunk := n.digits[0] == '0' && n.digits[1] != '0'
	switch {
	case cue.kind == cuePhone && (cue.words <= 1 || count > 1 || !n.isRound(count) && (trunk || total >= 8 && cue.words <= 4)):
		return end
	case n.isRound(count):
	case labelAfter(n.s, end):
		return end
	case cue.kind == cueCall:
		if count > 1 && !n.isHouseNumber(count) || count == 1 && total <= maxLocal && (trunk || total >= 8 && cue.words <= 2) {
			return end
		}
	case cue.kind != noCue && cue.words <= 1, count == 1, !n.alone(count), n.isBinary(), scan.At(n.s, n.start-1) == '/':
	case n.paren:
		if first := n.groups[0].len(); total >= 8 && (first == 2 || first == 3 || trunk) && !scan.IsAlnum(scan.At(n.s, n.start-1)) {
			return end
		}
	case trunk && (total == 10 || total == 11) && n.groups[0].len() <= 5 && n.groups[0].len() >= 2 && !n.isSeries(count):
		return end
	}
	return 0
}

// localGroups returns how many groups belong to the first number in a run, or 0 if they are too few or too many.
func (n *number) localGroups() (count int) {
	crowded := n.groups[n.count-1].total > maxLocal+1
	for i, g := range n.groups[:n.count] {
		if count > 0 {
			repeats := crowded && g.gap == " " && n.groups[i-1].total >= 8 && g.len() == n.groups[0].len() &&
				(n.s[g.start] == '0') == (n.digits[0] == '0')
			if n.breaksBefore(i) || repeats || g.gap == " " && (g.len() == 1 || crowded && g.total > maxLocal) {
				break
			}
		}
		if g.total > maxPhone {
			break
		}
		if g.total >= minPhone && n.endAfter(i+1) > 0 {
			count = i + 1
		}
	}
	return count
}
