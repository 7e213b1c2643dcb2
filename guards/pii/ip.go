package pii

import (
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

var (
	hexDigits = scan.Of("0123456789abcdefABCDEF")
	ipv6Text  = scan.Of("0123456789abcdefABCDEF:.")
)

func parseIPv4(s string) (ip [4]int, ok bool) {
	for i := range ip {
		part, rest, more := strings.Cut(s, ".")
		if more != (i < 3) || part == "" || len(part) > 3 {
			return ip, false
		}
		for _, c := range []byte(part) {
			if ip[i] = ip[i]*10 + int(c-'0'); !scan.IsDigit(c) || ip[i] > 255 {
				return ip, false
			}
		}
		s = rest
	}
	return ip, true
}

// isPublic leaves out what names no one on the internet: private, shared, loopback, link-local and multicast addresses,
// and netmasks.
func isPublic(ip [4]int) bool {
	switch a, b := ip[0], ip[1]; {
	case a == 0, a == 10, a == 127, a >= 224, a == 100 && b&0xC0 == 64, a == 169 && b == 254,
		a == 172 && b&0xF0 == 16, a == 192 && b == 168:
		return false
	}
	return true
}

func (n *number) ipv4() (end int) {
	if n.count < 4 || n.groups[1].gap != "." || n.groups[2].gap != "." || n.groups[3].gap != "." {
		return 0
	}
	s, start, end := n.s, n.groups[0].start, n.groups[3].end
	ip, ok := parseIPv4(s[start:end])
	if !ok || !isPublic(ip) || !scan.StartsWord(s, start) && !scan.HasSuffixFold(s[:start], "ip") {
		return 0
	}
	for _, g := range n.groups[:4] {
		if g.len() == 2 && s[g.start] == '0' { // a date or a phone number; logs pad to three digits
			return 0
		}
	}
	before, after := scan.At(s, start-1), scan.At(s, end)
	if scan.IsLetter(after) || before == '.' && scan.IsDigit(scan.At(s, start-2)) || after == '.' && scan.IsDigit(scan.At(s, end+1)) {
		return 0
	}
	if n.isVersion(ip, end) {
		return 0
	}
	return end
}

// isVersion reports whether four numbers that could be an address are rather those of a version or a section.
func (n *number) isVersion(ip [4]int, end int) bool {
	s, start, cue := n.s, n.groups[0].start, n.cue()
	before, after := scan.At(s, start-1), scan.At(s, end)
	// About one public address in a thousand is as low as this.
	isLow := ip[0] < 20 && ip[1] < 50 && ip[2] < 32 && ip[3] < 100
	switch {
	case isLow && isUsedAsAddress(s, start, end):
		return cue.kind == cueVersion && cue.words <= 1
	case cue.kind == cueAddress:
		return false
	case isLow, ip[2] == 0 && ip[3] == 0:
		return true
	case before == '.' && scan.IsDigit(scan.At(s, start-3)): // 2c.55.4.97.88, in an SVG drawing
		return true
	case before == '/' && scan.IsLetter(scan.At(s, start-2)) && ip[1] == 0: // Chrome/120.0.6.71
		return true
	case before == '=' && strings.IndexByte("=<>~", scan.At(s, start-2)) >= 0: // pkg==24.8.0.76
		return true
	case ip[0] < 20 && (before == '-' && scan.IsLetter(scan.At(s, start-2)) || after == '-' && scan.IsLetter(scan.At(s, end+1))):
		return true // 5.15.153.1-standard
	}
	return cue.kind == cueVersion && (cue.words == 0 || ip[0] < 20 && ip[1] < 30)
}

// isUsedAsAddress recognises a port, a prefix length, a URL, a log's line and the like around s[start:end].
func isUsedAsAddress(s string, start, end int) bool {
	for _, before := range [...]string{"://", "root@", "from ", "address ", "address is ", "address: ", "地址", "地址:", "地址是"} {
		if scan.HasSuffixFold(s[:start], before) {
			return true
		}
	}
	after := scan.At(s, end)
	hasPort := (after == ':' || after == '/') && scan.IsDigit(scan.At(s, end+1)) && scan.At(s, end+2) != '.'
	return hasPort || strings.HasPrefix(s[end:], " - - ") || strings.HasPrefix(s[end:], " port ")
}

func ipv6At(s string, start int) item {
	if first := hexDigits.Skip(s[:min(len(s), start+4)], start); first-start < 3 || scan.At(s, first) != ':' {
		return item{}
	}
	// More groups before it make this a fingerprint. A label, as in "IPv6:2001:…", does not.
	if scan.At(s, start-1) == ':' {
		if label := ipv6Text.SkipBack(s, start-1, 5); label < start-1 && !scan.IsLetter(scan.At(s, label-1)) {
			return item{}
		}
	}
	end := ipv6Text.Skip(s[:min(len(s), start+48)], start)
	if scan.IsLetter(scan.At(s, end)) { // what seemed the last group may start a word
		end = start + strings.LastIndexAny(s[start:end], ":.")
		if s[end-1] == ':' || s[end] == ':' && strings.Count(s[start:end], ":") != 7 {
			return item{}
		}
	}
	text := strings.TrimRight(s[start:end], ".")
	if !strings.HasSuffix(text, "::") {
		text = strings.TrimSuffix(text, ":")
	}
	groups, short := countGroups(text)
	first, _ := strconv.ParseUint(s[start:hexDigits.Skip(s, start)], 16, 16)
	global := 0x2000 <= first && first < 0x4000
	if first >= 0xFC00 || !short && groups != 8 || short && (groups > 7 || groups < 2 || !global && groups < 5) {
		return item{}
	}
	return item{ipAddress, start, start + len(text)}
}

// countGroups returns the 16-bit groups that are written out, or 0 if s is no address, and whether it has a "::".
func countGroups(s string) (groups int, short bool) {
	if strings.Count(s, "::") > 1 || strings.Contains(s, ":::") {
		return 0, false
	}
	for rest := s; rest != ""; {
		var group string
		group, rest, _ = strings.Cut(rest, ":")
		if _, ok := parseIPv4(group); ok && rest == "" {
			groups += 2
		} else if len(group) > 4 || strings.Contains(group, ".") {
			return 0, false
		} else if group != "" {
			groups++
		}
	}
	return groups, strings.Contains(s, "::")
}
