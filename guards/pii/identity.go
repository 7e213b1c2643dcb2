package pii

import "github.com/guardrail/guardrail/guards/internal/scan"

// ssn takes 123-45-6789 anywhere, and other spellings after a cue.
func (n *number) ssn() (end int) {
	switch {
	case n.shaped(3, 2, 4) && n.evenly(3, " -."):
		end = n.groups[2].end
	case n.shaped(9):
		end = n.groups[0].end
	default:
		return 0
	}
	area := n.value(0, 3)
	if area == 0 || area == 666 || area >= 900 || n.value(3, 5) == 0 || n.value(5, 9) == 0 || !n.closes(end) {
		return 0
	}
	if cue := n.cue(); cue.kind == cueSSN || n.shaped(3) && n.groups[1].gap == "-" && (cue.kind != cuePhone || cue.words > 0) {
		return end
	}
	return 0
}

// itin takes the number that a form asks for in place of a Social Security number.
func (n *number) itin() (end int) {
	if !n.shaped(3, 2, 4) || !isITIN(string(n.digits[:9])) || !n.closes(n.groups[2].end) || n.cue().kind != cueSSN {
		return 0
	}
	return n.groups[2].end
}

func isITIN(digits string) bool { return digits[0] == '9' && digits[3] >= '5' }

// cnID takes a resident identity number (GB 11643), and after a cue the older one of 15 digits.
func (n *number) cnID() (end int) {
	for i, g := range n.groups[:min(n.count, 5)] {
		if g.total < 15 || g.total > 18 || !n.evenly(i+1, " -") || !isProvince(n.value(0, 2)) {
			continue
		}
		check := n.digits[17]
		switch end = g.end; {
		case g.total == 15 && n.closes(end) && isDate(1900+n.value(6, 8), n.value(8, 10), n.value(10, 12)) && n.cue().kind == cueCNID:
			return end
		case g.total == 17 && scan.At(n.s, end)|0x20 == 'x':
			check, end = 'X', end+1
		case g.total != 18:
			continue
		}
		sum := 0
		for _, c := range n.digits[:17] {
			sum = (sum + int(c-'0')) * 2 % 11
		}
		if check == "10X98765432"[sum] && isDate(n.value(6, 10), n.value(10, 12), n.value(12, 14)) && n.closes(end) {
			return end
		}
	}
	return 0
}

func isProvince(code int) bool {
	last := [10]int{1: 5, 2: 3, 3: 7, 4: 6, 5: 4, 6: 5, 7: 1, 8: 3}[code/10]
	return code == 50 || code%10 >= 1 && code%10 <= last
}

func isDate(year, month, day int) bool {
	if year < 1900 || year > 2099 || month < 1 || month > 12 || day < 1 {
		return false
	}
	if month == 2 && year%4 == 0 && year != 1900 {
		return day <= 29
	}
	return day <= [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}
