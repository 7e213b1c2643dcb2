package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// isDate also knows spans of years.
func (n *number) isDate(count int) bool {
	switch {
	case n.shaped(4, 4):
		return count == 2 && isDate(n.value(0, 4), 1, 1) && isDate(n.value(4, 8), 1, 1)
	case count == 1:
		return n.shaped(8) && isDate(n.value(0, 4), n.value(4, 6), n.value(6, 8))
	case count < 3 || n.groups[1].gap == " " || n.groups[1].len() > 2:
		return false
	}
	a, b, c := n.groups[0].total, n.groups[1].total, n.groups[2].total
	if a == 4 && c-b <= 2 {
		return isDate(n.value(0, a), n.value(a, b), n.value(b, c))
	}
	return a <= 2 && c-b == 4 && (isDate(n.value(b, c), n.value(0, a), n.value(a, b)) || isDate(n.value(b, c), n.value(a, b), n.value(0, a)))
}

// isFigure recognises decimals, IP addresses and amounts.
func (n *number) isFigure(count int) bool {
	points := 0
	for _, g := range n.groups[1:count] {
		points += strings.Count(g.gap, ".")
	}
	end := n.groups[count-1].end
	if _, isIP := parseIPv4(n.s[n.groups[0].start:end]); isIP && !n.shaped(2, 2, 2, 2) {
		return true
	}
	isDecimal := points == 1 && !n.paren && (!n.shaped(4, 4) || n.cue() != cue{kind: cuePhone})
	return isDecimal || scan.At(n.s, end) == '%' || strings.HasPrefix(n.s[end:], "元")
}

func (n *number) isRound(count int) bool {
	total := n.groups[count-1].total
	return n.value(total-4, total) == 0 || count > 1 && n.groups[count-1].len() == 3 && n.value(total-3, total) == 0
}

func (n *number) isBinary() bool {
	for _, c := range n.digits[:n.groups[n.count-1].total] {
		if c > '1' {
			return false
		}
	}
	return true
}

// isSeries recognises the likes of 01 02 03 04 05, and of lottery numbers.
func (n *number) isSeries(count int) bool {
	for i := 1; i < count; i++ {
		if !n.shaped(2) || n.groups[i].len() != 2 || n.value(2*i, 2*i+2) <= n.value(2*i-2, 2*i) || n.value(2*i, 2*i+2) > 59 {
			return false
		}
	}
	return true
}

// isHouseNumber recognises "370 3911 Fourth Avenue".
func (n *number) isHouseNumber(count int) bool {
	end := n.groups[count-1].end
	return count == 2 && n.groups[1].gap == " " && !n.paren && scan.At(n.s, end) == ' ' &&
		scan.IsUpper(scan.At(n.s, end+1)) && scan.IsLower(scan.At(n.s, end+2))
}
