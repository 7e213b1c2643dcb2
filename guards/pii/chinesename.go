package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// chineseName reads a surname and a given name. Nothing parts it from the words after it, so those show where it ends.
func (v slot) chineseName() (end int) {
	s := v.s
	if end = transcribedName(s, v.start); end > 0 {
		return end
	}
	surname, isCommon := surnameAt(s, v.start)
	// 黎明 is a word, but 黎明辉 alone in a field is a name.
	fillsField := v.force == states && v.assigned && isHan(s, v.start+6) && !isHan(s, v.start+9) && isCommon
	if surname == 0 || !fillsField && chineseNotNames.has(s[v.start:min(len(s), v.start+6)]) {
		return 0
	}
	given := v.start + surname
	if n := prefixAmong(s[given:], chineseTitles); n > 0 {
		return given + n
	}
	// Forms pad a name of two characters to the width of three.
	if v.assigned && scan.At(s, given) == ' ' && isHan(s, given+1) && !isHan(s, given+4) {
		given++
	}
	if !isHan(s, given) || strings.Contains(neverInNames, s[given:given+3]) {
		return 0
	}
	end = given + 3
	if !endsChineseName(s, end) {
		end += 3
	}
	isClear := endsChineseName(s, end) || strings.HasPrefix(s[end:], "和")
	var convinces bool
	switch {
	case v.force == hints:
		convinces = isCommon && isClear && !strings.Contains(endsNouns, s[end-3:end])
	case v.assigned:
		convinces = isCommon || isClear || strings.Contains(s[end:min(len(s), end+6)], ",")
	default:
		convinces = isClear || isCommon && strings.HasSuffix(v.text, "叫")
	}
	if !convinces {
		return 0
	}
	return end
}

func surnameAt(s string, i int) (length int, isCommon bool) {
	switch {
	case isHan(s, i+3) && doubleSurnames.has(s[i:i+6]):
		return 6, true
	case strings.Contains(commonSurnames, s[i:i+3]):
		return 3, true
	case strings.Contains(rareSurnames, s[i:i+3]):
		return 3, false
	}
	return 0, false
}

func endsChineseName(s string, i int) bool {
	return !isHan(s, i) || strings.Contains(neverInNames, s[i:i+3]) || afterNames.has(s[i:min(len(s), i+6)])
}

// transcribedName reads a name whose parts are joined by a dot, such as 阿依古丽·买买提.
func transcribedName(s string, i int) (end int) {
	dots := 0
	for stop := i + maxNameBytes; i < stop; {
		switch {
		case !endsChineseName(s, i):
			i += 3
		case strings.HasPrefix(s[i:], "·") && isHan(s, i+2):
			i, dots = i+2, dots+1
		case dots > 0:
			return i
		default:
			return 0
		}
	}
	return 0
}

// ownerStarts matches a possible name and the start of a detail that belongs to it: 王小明，男， or 王小明的电话是1.
const ownerStarts = hanClass + `{2,3}(?:[,( 的]{1,2}(?:(?:身份证|证件|手机|电话|联系电话|医保卡)[号码是为: ]{0,4}[+(0-9]` +
	`|[男女][, ]|\d{1,2}岁)|[, ]1[3-9]\d{9})`

var ownedDetails = []string{"身份证", "证件", "手机", "电话", "联系电话", "医保卡"}

// ownerAt reads a name that no label announces, but which that person's details follow.
func ownerAt(s string, start int) item {
	if !strings.Contains(commonSurnames, s[start:start+3]) || !isHan(s, start+3) {
		return item{}
	}
	// The surname may end another word, as 何 does in 任何.
	if isHan(s, start-3) && chineseNotNames.has(s[start-3:start+3]) {
		return item{}
	}
	v := slot{phrase: phrase{label: &label{kind: personName, force: hints}}, s: s, start: start}
	end := v.chineseName()
	if end == 0 || !detailFollows(s[end:min(len(s), end+40)]) {
		return item{}
	}
	return item{personName, start, end}
}

func detailFollows(s string) bool {
	rest := strings.TrimLeft(s, ",( 的")
	if len(rest) == len(s) {
		return false
	}
	if n := prefixAmong(rest, ownedDetails); n > 0 {
		value := strings.TrimLeft(rest[n:], "号码是为: +(")
		return countDigits(value[:min(len(value), 3)]) >= 2
	}
	count := digits.Skip(rest, 0)
	isMobile := count == 11 && rest[0] == '1' && !strings.HasPrefix(s, "的")
	isAge := count > 0 && strings.HasPrefix(rest[count:], "岁")
	return isMobile || isAge || prefixAmong(rest, []string{"男,", "女,", "男 ", "女 "}) > 0
}
