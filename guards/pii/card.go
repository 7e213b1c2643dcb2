package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// Lengths, as sets of bits.
const (
	from12 = 1<<20 - 1<<12
	from14 = 1<<20 - 1<<14
	from16 = 1<<20 - 1<<16
)

// issuers gives ranges of a card's first four digits.
var issuers = [...]struct{ first, last, lengths int }{
	{4000, 4999, 1<<13 | 1<<16 | 1<<19}, // Visa
	{5100, 5599, 1 << 16},               // Mastercard
	{2221, 2720, 1 << 16},
	{3400, 3499, 1 << 15}, // American Express
	{3700, 3799, 1 << 15},
	{3000, 3059, from14}, // Diners Club
	{3095, 3095, from14},
	{3600, 3699, from14},
	{3800, 3999, from14},
	{3500, 3599, from16}, // JCB
	{1800, 1800, 1 << 15},
	{2131, 2131, 1 << 15},
	{6000, 6999, from16}, // Discover, UnionPay, RuPay, Elo, Hipercard, Verve
	{8100, 8299, 1 << 16},
	{5000, 5099, from12}, // Maestro, Dankort
	{5600, 5899, from12},
	{604, 604, from12},
	{6304, 6304, from12},
	{6390, 6390, from12},
	{6759, 6763, from12},
	{2200, 2205, from16},  // Mir, Borica
	{8600, 8600, 1 << 16}, // Uzcard
	{9558, 9559, from16},  // older cards of Chinese banks
	{9704, 9704, from16},  // Napas
	{9792, 9792, 1 << 16}, // Troy
	{9860, 9860, 1 << 16}, // Humo
}

func (n *number) card() (end int) {
	if n.groups[0].len() < 4 {
		return 0
	}
	for i, g := range n.groups[:min(n.count, 5)] {
		if i > 0 && (n.groups[i-1].len() < 3 || n.groups[i-1].total >= 12 && n.groups[i-1].len() > 4) {
			break
		}
		if !n.hasCardShape(i+1) || !n.isCard(i+1) {
			continue
		}
		end = g.end
		// What follows 16 digits is more often an expiry date or a security code, unless the card is UnionPay's.
		if g.total == 16 && n.value(0, 2) != 62 {
			break
		}
	}
	return end
}

// hasCardShape reports whether the first count groups are written as a card is.
func (n *number) hasCardShape(count int) bool {
	last := n.groups[count-1]
	isDecimal := count == 2 && last.gap == "."
	if last.total < 12 || last.total > 19 || !n.evenly(count, " -.") || isDecimal {
		return false
	}
	expiryFollows := count == 1 && scan.At(n.s, last.end) == '-' && last.total >= 15
	return n.closes(last.end) || expiryFollows
}

func (n *number) isCard(count int) bool {
	total := n.groups[count-1].total
	if !luhn(n.digits[:total]) {
		return false
	}
	issued := isIssued(n.value(0, 4), total)
	if n.cue().kind == cueCard {
		return issued || n.value(0, 4) > 0 && total != 13
	}
	isInTable := total < 14 && count > 1 && !n.alone(count)
	return issued && !isInTable && !n.isConstant(count)
}

// isConstant reports whether the first count groups are rather a figure in a program or in its data. One figure in ten
// passes the Luhn check, so a long list of them always holds some.
func (n *number) isConstant(count int) bool {
	last := n.groups[count-1]
	if count > 1 {
		first := n.groups[0].len()
		isPath := last.gap == "." && scan.At(n.s, n.start-1) == '.' // of an SVG drawing
		return first == 5 || first > 6 || isPath || n.isInHexDump()
	}
	before := n.s[max(0, n.start-cueBytes):n.start]
	isWide := last.total == 19 && n.digits[0] != '6' // most 64-bit integers have 19 digits
	isTyped := strings.Contains(before, "f64") || strings.Contains(before, "i64") || strings.Contains(before, "t64")
	isNegative := strings.HasSuffix(before, ", -") || strings.HasSuffix(before, "$-")
	isInLink := strings.HasSuffix(before, "/") && strings.Contains(before, "://") && !strings.Contains(before, "pay")
	return isWide || isTyped || isNegative || isInLink || n.isOperand(last.end) || unitAt(n.s, last.end) || n.isAmongFigures()
}

// isAmongFigures reports whether a number of about the same length nearby is no card.
func (n *number) isAmongFigures() bool {
	own := n.groups[0]
	from, to := max(0, own.start-cueBytes), min(len(n.s), own.end+cueBytes)
	for i := digits.Skip(n.s[:own.start], from); i < to; i++ {
		end := digits.Skip(n.s[:to], i)
		other := n.s[i:end]
		isWhole := end < to || to == len(n.s)
		// Times in milliseconds and identity numbers stand beside real cards.
		isPeer := len(other) >= own.len()-1 && len(other) <= own.len()+1 && len(other) != 18 && other[0] != '1'
		if isWhole && isPeer && !luhn([]byte(other)) {
			return true
		}
		i = end
	}
	return false
}

func isIssued(prefix, length int) bool {
	for _, issuer := range &issuers {
		if issuer.first <= prefix && prefix <= issuer.last && issuer.lengths>>length&1 != 0 {
			return true
		}
	}
	return false
}

func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		if (len(digits)-i)%2 == 0 {
			c = "0246813579"[c-'0']
		}
		sum += int(c - '0')
	}
	return sum%10 == 0
}
