package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// maxChineseAddress is in characters.
const maxChineseAddress = 44

// The parts of a Chinese address end in these words. A door's part has a number before it.
var (
	areaParts   = []string{"省", "市", "区", "區", "县", "縣", "镇", "鎮", "乡", "鄉", "旗", "街道"}
	streetParts = []string{
		"街坊", "小区", "社区", "校区", "路", "街", "大道", "道", "巷", "胡同", "村", "里", "屯", "庄", "花园", "家园", "园", "苑", "大厦", "大廈", "大楼",
		"广场", "公寓", "中心", "大学", "学院", "宿舍", "城", "府", "湾", "酒店", "驿站",
	}
	doorParts = []string{"号楼", "号院", "号", "號", "室", "栋", "棟", "幢", "楼", "樓", "层", "单元", "座", "弄", "组", "队", "期", "段", "房", "户", "门"}
)

const (
	numerals = "一二三四五六七八九十〇零甲乙丙"
	// neverInPlaces are words of grammar.
	neverInPlaces = "的了是吗呢吧啊我你他她请很就也还把给这那哪"
)

var (
	afterPlaces = wordList{words: " 可以 地址 姓名 手机 手機 收件 收货 旁边 然后 电话 联系 谢谢 邮编 附近 電話 需要 麻烦 "}
)

// A chinesePlace is what has been read of a Chinese address.
type chinesePlace struct {
	areas, streets, doors int
	// end is that of the last part, and since counts the characters after it.
	end, since int
}

// chineseAddress reads as far as the last part that it knows.
func (v slot) chineseAddress() (end int) {
	s := v.s[:min(len(v.s), v.start+3*maxChineseAddress)]
	var p chinesePlace
	for i, chars := v.start, 0; chars < maxChineseAddress && p.since <= 12; chars++ {
		next := p.step(s, i)
		if next == i {
			break
		}
		chars += max(0, countDigits(s[i:next])-1)
		i = next
	}
	hasDoor := p.doors > 0 && p.areas+p.streets+p.doors >= 2
	hasStreet := p.streets > 0 && (p.areas >= 2 || v.force == states && p.areas+p.streets >= 2)
	isDistrict := v.force == states && p.areas >= 2 && !isHan(s, p.end)
	if hasDoor || hasStreet || isDistrict {
		return p.end
	}
	return 0
}

// step reads a word or a number at s[i], and returns its end. That is i if the address cannot go on.
func (p *chinesePlace) step(s string, i int) int {
	c := scan.At(s, i)
	switch {
	case scan.IsAlnum(c):
		return p.number(s, i)
	case c == ' ' || c == '-' || c == '#' || c == '(' || c == ')':
		p.since += 2
		return i + 1
	case c == ',' && p.doors == 0 && p.since == 0 && p.areas > 0:
		p.since += 6
		return i + 1
	case !isHan(s, i), strings.Contains(neverInPlaces, s[i:i+3]), afterPlaces.has(s[i:min(len(s), i+6)]):
		return i
	}
	isNumbered := scan.IsAlnum(scan.At(s, i-1)) || scan.At(s, i-1) == ' ' && scan.IsDigit(scan.At(s, i-2)) ||
		isHan(s, i-3) && strings.Contains(numerals, s[i-3:i])
	door, area, street := prefixAmong(s[i:], doorParts), prefixAmong(s[i:], areaParts), prefixAmong(s[i:], streetParts)
	switch {
	case door > 0 && isNumbered:
		p.doors, p.end, p.since = p.doors+1, i+door, 0
	case area > 0 && p.since > 0:
		p.areas, p.end, p.since = p.areas+1, i+area, 0
	case street > 0 && (p.since > 0 || p.streets+p.areas > 0):
		p.streets, p.end, p.since = p.streets+1, i+street, 0
	default:
		p.since++
		return i + 3
	}
	return p.end
}

// number reads letters and digits. Right after a part they are a door of their own, as in 3单元502 and 示例小区3-2-502.
func (p *chinesePlace) number(s string, i int) int {
	end := alnum.Skip(s, i)
	if end-i > 6 || unitAt(s, end) && prefixAmong(s[end:], doorParts) == 0 || scan.At(s, end) == '.' || scan.At(s, end) == '@' {
		return i
	}
	// The first groups of a phone number are short too.
	if gapAt(s, end) != "" && countDigits(s[i:min(len(s), i+13)]) >= 10 {
		return i
	}
	isDoor := countDigits(s[i:end]) > 0 && prefixAmong(strings.TrimPrefix(s[end:], " "), doorParts) == 0
	if isDoor && p.streets+p.doors > 0 && p.since <= 2 {
		p.doors, p.end, p.since = p.doors+1, end, 0
	} else {
		p.since++
	}
	return end
}
