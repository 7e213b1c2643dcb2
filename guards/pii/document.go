package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const maxCode = 24

// A code is the letters and digits of a document's number, without what parts them.
type code struct {
	chars  string
	digits int
}

func (c code) isNumber(shortest, longest int) bool {
	return c.digits == len(c.chars) && shortest <= c.digits && c.digits <= longest
}

// document reads the longest run of groups that fits the label's type.
func (v slot) document() (end int) {
	if scan.At(v.s, v.start-1) == '\\' { // an escape, such as \U0001f6c2
		return 0
	}
	var c code
	for i := v.start; ; i++ {
		last := alnum.Skip(v.s[:min(len(v.s), i+maxCode+1)], i)
		group := v.s[i:last]
		count := countDigits(group)
		// Only a number's first and last groups can be all letters, as in "QQ 12 34 56 C".
		isWord := count == 0 && i > v.start && (v.kind != ukNINO || len(group) > 1)
		if group == "" || isWord || len(c.chars)+len(group) > maxCode {
			return end
		}
		c = code{c.chars + group, c.digits + count}
		if v.fits(c) && closesCode(v.s, last) && !isCalendarDate(v.s[v.start:last]) {
			end = last
		}
		gap := scan.At(v.s, last)
		// A space after a long group parts two numbers, unless the group is the birth date in an identity number.
		isComplete := end > 0 && len(group) > 6 && (v.kind != cnID || len(c.chars) != 14)
		if gap != '-' && (gap != ' ' || isComplete) {
			return end
		}
		i = last
	}
}

func (v slot) fits(c code) bool {
	length := len(c.chars)
	switch v.kind {
	case passport: // X00000001, C01X00T47
		return 6 <= length && length <= 12 && c.digits >= 4 && length-c.digits <= 5
	case drivingLicence: // D0000001, SAMPL753116SM9IJ
		return 6 <= length && length <= 19 && c.digits >= 4 && (v.force == states || v.assigned)
	case usITIN: // 900-70-0001
		return c.isNumber(9, 9) && isITIN(c.chars)
	case ukNHS: // 999 000 0018
		return c.isNumber(10, 10)
	case ukNINO: // QQ123456C
		return (length == 8 || length == 9) && c.digits == 6 && countDigits(c.chars[2:8]) == 6
	case cnID: // one with a slip of the pen, or the number of an insurance card
		return 7 <= length && length <= 20 && length-c.digits <= 2
	case bankAccount:
		return v.fitsAccount(c)
	}
	return false
}

func (v slot) fitsAccount(c code) bool {
	isChinese := isHan(v.text, 0)
	switch {
	case v.text == "aba" || strings.HasPrefix(v.text, "routing"):
		return c.isNumber(9, 9)
	case isChinese && v.force == hints: // a login is shorter
		return c.isNumber(15, 22)
	case isChinese:
		return c.isNumber(9, 22)
	case v.force == hints: // twelve digits are more often a cloud's account
		return c.isNumber(8, 17) && c.digits != 12
	}
	return c.isNumber(6, 19) && !strings.HasSuffix(c.chars, "00000")
}

// closesCode is false for the start of a decimal, a date, an amount or an identifier.
func closesCode(s string, end int) bool {
	c := scan.At(s, end)
	goesOn := (c == '.' || c == '-') && scan.IsDigit(scan.At(s, end+1))
	return !goesOn && c != '_' && !scan.IsAlnum(c) && !unitAt(s, end)
}

// isCalendarDate recognises 2031-03-14 and 14-03-2031, which is when a document runs out and not its number.
func isCalendarDate(s string) bool {
	if len(s) < 9 || !scan.IsDigit(s[0]) {
		return false
	}
	n := number{s: s}
	n.read(0)
	return n.count > 1 && n.groups[n.count-1].total <= 10 && n.isDate(n.count)
}

func countDigits(s string) (count int) {
	for _, c := range []byte(s) {
		if scan.IsDigit(c) {
			count++
		}
	}
	return count
}

var handleChars = scan.Alnum("_-")

// chatID reads a QQ number or a WeChat ID.
func (v slot) chatID() (end int) {
	end = handleChars.Skip(v.s[:min(len(v.s), v.start+32)], v.start)
	id := v.s[v.start:end]
	count := countDigits(id)
	if len(id) < 5 || len(id) > 28 || !closesCode(v.s, end) || scan.At(v.s, end) == '(' {
		return 0
	}
	isNumber := count == len(id) && count <= 11 && id[0] != '0'
	// Without a digit it could be any word, as in 微信Android版.
	isNamed := isHan(v.text, 0) && (v.assigned || strings.HasSuffix(v.s[:v.start], "号"))
	isHandle := scan.IsLetter(id[0]) && v.text != "qq" && (count > 1 || isNamed)
	// Outside Chinese text, vx and qq are variables too.
	before := v.s[max(0, v.start-24):v.start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	inChinese := strings.Contains(before, "QQ") || strings.ContainsFunc(before, func(r rune) bool { return 0x4E00 <= r && r <= 0x9FFF })
	isField := v.inCell || v.assigned && !strings.HasSuffix(v.s[:v.start], "= ")
	isVariable := len(v.text) == 2 && !inChinese && !isField
	if isVariable || !isNumber && !isHandle {
		return 0
	}
	return end
}

// provinces are the characters that open a Chinese number plate.
const provinces = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼"

// plateAt reads the likes of 京A00001 and 粤B·D00001, where a vehicle is spoken of.
func plateAt(s string, start int) item {
	if !scan.IsLetter(scan.At(s, start+3)) || !strings.Contains(provinces, s[start:start+3]) {
		return item{}
	}
	serial := start + 4
	serial += prefixAmong(s[serial:], []string{"·", "•", " ", "-", "."})
	end := alnum.Skip(s[:min(len(s), serial+7)], serial)
	length, count := end-serial, countDigits(s[serial:end])
	if n := prefixAmong(s[end:], []string{"挂", "学", "警", "港", "澳"}); n > 0 && length == 4 {
		end, length = end+n, 5
	}
	if length != 5 && length != 6 || count < 2 {
		return item{}
	}
	near := s[max(0, start-cueBytes):min(len(s), end+cueBytes/2)]
	for _, word := range [...]string{"车", "車", "牌", "驾", "违章", "plate"} {
		if strings.Contains(near, word) {
			return item{cnPlate, start, end}
		}
	}
	return item{}
}
