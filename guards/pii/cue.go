package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// cueBytes is how far back a word can say what a number is.
const cueBytes = 48

type cueKind uint8

const (
	noCue      cueKind = iota
	cueOther           // an order, an amount, a street
	cueVersion         // or a section
	cueAddress         // of a computer
	cuePlace           // "office", which speaks of a phone only as its label
	cueCall            // "call", which often speaks of other things
	cueCard
	cueSSN
	cueCNID
	cuePhone
)

// A cue is the nearest word before a number that says what it is.
type cue struct {
	kind  cueKind
	words int // between it and the number
}

// A lookBack reads from a number towards the start of the text.
type lookBack struct {
	s            string
	number, stop int
	words        int
	// labelled says that a sign such as ":" comes right before the number. previous is the word read last.
	labelled bool
	previous string
}

func cueBefore(s string, i int) cue {
	b := lookBack{s: s, number: i, stop: max(0, i-cueBytes)}
	for i > b.stop {
		c := s[i-1]
		switch {
		case scan.IsLetter(c):
			start := wordStart(s, i, b.stop)
			if found, settled := b.word(start, i); settled {
				return found
			}
			i = start
		case c >= 0x80 && i >= 6 && s[i-3] >= 0xE4:
			if kind := chineseCue(s[i-6 : i]); kind != noCue {
				return cue{kind, b.words / 3}
			}
			i, b.words = i-3, b.words+1
		case c == '\n' && b.labelled && b.words > 0:
			return cue{} // the number has a label of its own, and the line above has another
		default:
			b.labelled = b.labelled || b.words == 0 && (c == ':' || c == '\t' || c == '=')
			i--
		}
	}
	return cue{}
}

// word reads s[start:end], and reports whether that ends the search.
func (b *lookBack) word(start, end int) (found cue, settled bool) {
	word := b.s[start:end]
	if start == b.stop && scan.IsLetter(scan.At(b.s, start-1)) {
		return cue{}, true
	}
	kind := wordCue(word)
	isLabel := b.labelled && b.words == 0
	switch {
	case isLabel && isOneOf(word, "text", "message"): // a field of JSON
		kind = cueOther
	case isLabel && kind == cuePlace:
		kind = cueCall
	case isOneOf(b.previous, "number") && isOneOf(word, "my", "his", "her", "our", "your", "their", "new"):
		kind = cueCall
	}
	if kind != noCue && !bearsOn(b.s[:start], word, b.s[end:b.number]) {
		return cue{}, true
	}
	if kind != noCue && kind != cuePlace {
		return cue{kind, b.words}, true
	}
	b.previous = word
	if !isOneOf(word, "number", "no", "num", "is") {
		b.words++
	}
	return cue{}, false
}

// bearsOn reports whether a telling word speaks of the number, given the text before the word and that between the two.
func bearsOn(before, word, between string) bool {
	switch {
	case strings.HasSuffix(before, "</"):
		return false
	case isOneOf(word, "ph"):
		return len(between) <= len(" no.: ")
	case isOneOf(word, "call") && strings.HasSuffix(before, "_"): // tail_call
		return false
	}
	return wordCue(word) != cueCall || !isDetached(between)
}

// isDetached reports whether what lies between a word such as "call" and a number is code, or a paragraph's end.
func isDetached(between string) bool {
	rest := strings.TrimPrefix(between, "_")
	continues := len(rest) < len(between) || scan.IsAlnum(scan.At(rest, 0))
	if continues && prefixAmong(rest, []string{"no", "num", "number", "info", "me", "us"}) == 0 { // MessageKind, but not contact_no
		return true
	}
	isCode := strings.ContainsAny(between, "({}[];") && !strings.HasPrefix(between, " (") ||
		strings.Contains(between, " = ") || strings.Contains(between, ":=")
	return isCode || strings.Contains(between, "\n\n")
}

// wordStart parts the words of camelCase too.
func wordStart(s string, end, stop int) int {
	i := end
	for i > stop && scan.IsLower(s[i-1]) {
		i--
	}
	if i < end {
		if i > stop && scan.IsUpper(s[i-1]) {
			i--
		}
		return i
	}
	for i > stop && scan.IsUpper(s[i-1]) {
		i--
	}
	return i
}

func isOneOf(word string, list ...string) bool {
	for _, other := range list {
		if len(word) == len(other) && scan.HasPrefixFold(word, other) {
			return true
		}
	}
	return false
}

func wordCue(word string) cueKind {
	var lower [12]byte
	if len(word) > len(lower) {
		return noCue
	}
	for i := range len(word) {
		lower[i] = word[i] | 0x20
	}
	switch string(lower[:len(word)]) {
	case "phone", "phones", "telephone", "cellphone", "phonenumber", "tel", "ph", "mobile", "mob", "cell", "fax", "landline",
		"hotline", "helpline", "whatsapp", "wechat", "vx", "wx", "viber", "sms", "voicemail", "dial", "pager", "msisdn", "telefon",
		"telefono", "telefone", "telefoon", "mobil", "celular", "tlf":
		return cuePhone
	case "call", "calls", "called", "calling", "caller", "callback", "phoned", "dialed", "dialled", "ring", "rang", "text",
		"texts", "texted", "message", "messages", "contact", "contacted", "reach", "reached", "reachable", "answering":
		return cueCall
	case "office", "desk", "home", "work", "direct", "main", "business", "daytime", "evening", "emergency":
		return cuePlace
	case "card", "cards", "cc", "visa", "mastercard", "amex", "maestro", "unionpay", "creditcard", "debit":
		return cueCard
	case "ssn", "ssns", "social", "ss":
		return cueSSN
	case "ip", "ips", "ipv", "addr", "host", "server", "dns", "nameserver", "gateway", "ping", "ssh", "proxy", "client", "cidr",
		"connect", "connected", "connection", "inet", "remote", "peer", "src", "dst", "login", "resolver":
		return cueAddress
	case "version", "versions", "ver", "v", "release", "build", "firmware", "upgrade", "upgraded", "section", "chapter",
		"sections", "clause", "oid", "sdk", "driver", "rev", "rfc", "table", "figure":
		return cueVersion
	case "id", "ids", "order", "invoice", "account", "acct", "license", "licence", "passport", "serial", "ticket", "tracking",
		"reference", "ref", "isbn", "issn", "doi", "zip", "postcode", "address", "street", "suite", "apt", "box", "amount",
		"price", "total", "balance", "cost", "timestamp", "ts", "time", "date", "size", "bytes", "count", "sku", "seed",
		"routing", "policy", "transaction", "population", "pin", "imei", "error", "worth", "revenue", "sales", "users",
		"run", "runs", "job", "jobs", "view", "memory", "timeout", "limit", "offset", "length", "max", "status", "comment", "issuecomment":
		return cueOther
	}
	return noCue
}

func chineseCue(pair string) cueKind {
	switch pair {
	case "电话", "電話", "手机", "手機", "座机", "座機", "固话", "传真", "傳真", "热线", "熱線", "致电", "致電", "拨打", "撥打", "来电", "來電", "回电", "微信", "携帯":
		return cuePhone
	case "联系", "聯繫", "联络", "聯絡", "打给", "打給", "请打", "短信", "簡訊", "客服":
		return cueCall
	case "卡号", "卡號", "用卡", "行卡", "记卡":
		return cueCard
	case "社保", "社安", "全号", "障号":
		return cueSSN
	case "份证", "份證", "证件", "證件":
		return cueCNID
	case "务器", "主机", "网关":
		return cueAddress
	case "版本", "固件", "升级", "章节":
		return cueVersion
	case "订单", "訂單", "单号", "單號", "编号", "編號", "流水", "金额", "金額", "价格", "间戳", "日期", "邮编", "快递", "序列", "工号", "学号", "人口",
		"销量", "数量", "达到", "售价", "型号":
		return cueOther
	}
	return noCue
}

var (
	letters     = scan.Of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")
	labelOpener = scan.Of(" -(")
)

// labelAfter reports whether the words at s[i] call the number before them a phone: "(office)", "fax", "is my number".
func labelAfter(s string, i int) bool {
	s = s[:min(len(s), i+32)]
	i = labelOpener.Skip(s, i)
	if len(s) >= i+15 && s[i:i+9] == "是我的" {
		return chineseCue(s[i+9:i+15]) == cuePhone
	}
	mine := scan.HasPrefixFold(s[i:], "is my ")
	if mine {
		i += len("is my ")
	}
	end := letters.Skip(s, i)
	kind := wordCue(s[i:end])
	if mine {
		return kind == cuePhone || kind == cuePlace || isOneOf(s[i:end], "number")
	}
	// "1500000 mobile users" and "1500000 Fax: …" are no labels of this number.
	next := scan.At(s, end)
	return (kind == cuePhone || kind == cuePlace) && next != ':' && (next != ' ' || !scan.IsLetter(scan.At(s, end+1)))
}
