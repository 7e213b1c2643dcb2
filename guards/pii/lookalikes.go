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
	isRelease := points >= 2 && n.groups[0].len() == 1 && n.groups[1].len() <= 2 // 2.4.0 / 2025-06-11
	return isDecimal || isRelease || unitAt(n.s, end)
}

var units = wordList{words: " bits byte bytes cny cycles dollars eur euros gb gbp gib hz iterations kb kib km mb mib " +
	"microseconds milliseconds ms nanoseconds ns ops parameters pounds records rmb rows sec seconds secs tokens us " +
	"usd views yuan µs "}

var chineseUnits = []string{"元", "美元", "块钱", "万", "亿", "次", "字节", "毫秒", "秒", "吨", "公里", "米", "人次", "分钟", "年", "个"}

// unitAt reports whether the word at s[end] makes the number before it an amount.
func unitAt(s string, end int) bool {
	if scan.At(s, end) == '%' {
		return !scan.IsHex(scan.At(s, end+1))
	}
	if scan.At(s, end) == ' ' {
		end++
	}
	if isHan(s, end) {
		return prefixAmong(s[end:], chineseUnits) > 0 && prefixAmong(s[end:], []string{"年龄", "个人", "万一", "次日"}) == 0
	}
	last := wordEnd(s[:min(len(s), end+16)], end)
	return units.has(s[end:last]) && !isOneOf(s[end:last], "us")
}

// isQuantity reports whether bare digits that end at s[end] count something, although a mobile number could have them.
func (n *number) isQuantity(end int) bool {
	cue := n.cue()
	if cue.kind == cuePhone && cue.words <= 1 {
		return false
	}
	total := n.groups[0].total
	isSize := n.value(0, total)%(1<<16) == 0
	isRound := n.value(total-7, total) == 0 && cue.kind < cueCall
	// "/users/13800138000" may well be a phone.
	isCounted := cue.kind == cueOther && cue.words == 0 && !strings.HasSuffix(n.s[:n.start], "users/")
	return isCounted || isSize || isRound || unitAt(n.s, end) || n.isOperand(end)
}

// isOperand reports whether the number is compared or computed with, as in code.
func (n *number) isOperand(end int) bool {
	before := strings.TrimSuffix(n.s[:n.start], " ")
	for _, operator := range [...]string{"==", "!=", "<=", ">=", "<<", "+=", ") =", ") *", ") /", "return", "64(", "const"} {
		if strings.HasSuffix(before, operator) {
			return true
		}
	}
	isNegative := strings.HasSuffix(n.s[:n.start], "-") && strings.IndexByte("({[=\"", scan.At(n.s, n.start-2)) >= 0
	return isNegative || prefixAmong(n.s[end:], []string{" == ", " != ", " << ", " >> ", " * ", " % "}) > 0
}

// isScale recognises rising round figures, such as 480 768 1024 and 250 500 1000.
func (n *number) isScale(count int) bool {
	previous := 0
	for _, g := range n.groups[:count] {
		v := n.value(g.total-g.len(), g.total)
		if v <= previous || v%16 != 0 && v%10 != 0 && v%25 != 0 {
			return false
		}
		previous = v
	}
	return true
}

// isSignedFigure recognises "+40.712776" and "x = +4294967296". Registries write a phone as "+1.2025550143".
func (n *number) isSignedFigure() bool {
	if n.count == 1 {
		return strings.HasSuffix(n.s[:n.start], " = ") && n.cue().kind < cueCall
	}
	fraction := n.groups[1]
	if fraction.gap != "." || fraction.len() >= 9 {
		return false
	}
	return n.count == 2 || n.groups[2].gap != "." && fraction.len() > 4
}

// isCodePoints recognises "0031 2044 0032", which has the shape of a call abroad until its next zero.
func (n *number) isCodePoints() bool {
	return n.shaped(4, 4, 4) && (n.digits[4] == '0' || n.digits[8] == '0' && n.digits[9] == '0')
}

// isInHexDump reports whether the number is among groups of hex digits as wide as its own.
func (n *number) isInHexDump() bool {
	last := n.groups[n.count-1]
	width := last.len()
	if n.count == 1 || width != 2 && width != 4 || strings.TrimSpace(last.gap) != "" {
		return false
	}
	groups, lettered := 0, 0
	for word := range strings.FieldsSeq(n.s[max(0, n.start-32):min(len(n.s), last.end+24)]) {
		if len(word) != width || hexDigits.Skip(word, 0) != width {
			continue
		}
		groups++
		// "be" is a word, and "12" may be anything.
		if count := countDigits(word); 0 < count && count < width || word == "ff" {
			lettered++
		}
	}
	// Two French numbers side by side have ten groups.
	return lettered >= 2 || width == 2 && groups > 10 && n.cue().kind != cuePhone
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
