package urls

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// maxHost is more characters than a name in the DNS can have.
const maxHost = 256

var (
	hostText = scan.Alnum("-._")
	dots     = scan.Of("._")
	ipv6Text = scan.Of("0123456789abcdefABCDEF:.")
)

// proseHost reads the host at s[start], where nothing but the sentence around it says where it ends.
// A backslash ends it in a browser and is an escape in Markdown, so it returns a reading that is not allowed, if there is one.
func (x *search) proseHost(start int) (host string, end int) {
	host, end = readHost(x.raw, start, false)
	if scan.At(x.raw, dots.Skip(x.raw, end)) == '\\' && (host == "" || x.allowed.has(host)) {
		return readHost(x.raw, start, true)
	}
	return host, end
}

func readHost(s string, start int, escapes bool) (host string, end int) {
	if end = ipv6Text.Skip(s[:min(len(s), start+48)], start+1); scan.At(s, start) == '[' && scan.At(s, end) == ']' {
		return hostOf(s[start : end+1]), end + 1
	}
	// Words may follow the host without a space. They start at tail, unless they turn out to be more labels.
	var (
		name             strings.Builder
		tail, tailEnd    int
		dotted, moreDots bool
		last             byte
	)
	end = start
	for i, count := start, 0; i < len(s) && count < maxHost; {
		if n := scan.Code(s[i:]); n > 0 {
			i += n
			continue
		}
		r, size := decode(s[i:], escapes)
		form := string(r)
		if r >= utf8.RuneSelf {
			form = scan.Form(r)
		}
		if form == "" {
			i += size
			continue
		}
		c := form[0]
		// An escaped slash or other sign ends the host of a link that is inside another's query.
		escaped := c == '%' && scan.IsHex(scan.At(s, i+1)) && scan.IsHex(scan.At(s, i+2))
		if escaped {
			b := percentDecoded(s[i : i+3])[0]
			escaped = hostText[b] || b >= utf8.RuneSelf
		}
		if c < utf8.RuneSelf && !hostText[c] && !escaped || c >= utf8.RuneSelf && form != "。" && (unicode.IsPunct(r) || unicode.IsSpace(r)) {
			break
		}
		if tail == 0 && dotted && (form == "。" || c >= utf8.RuneSelf && scan.IsAlnum(last)) {
			tail, tailEnd = name.Len(), end
		}
		moreDots = moreDots || tail > 0 && last == '.'
		dotted = dotted || c == '.'
		name.WriteString(form)
		if i, count, last = i+size, count+1, c; c != '.' && c != '_' && form != "。" {
			end = i
		}
	}
	host = name.String()
	if tail == 0 && len(host) >= maxHost {
		return host + "…", end // cut short, it must not pass for a name that it happens to end in
	}
	if tail > 0 && !moreDots && scan.At(s, end) != '/' && !endsInLabel(host[tail:]) {
		host, end = host[:tail], tailEnd
	}
	return hostOf(host), end
}

// endsInLabel recognises "。net", where the Chinese full stop is a dot to a browser.
func endsInLabel(words string) bool {
	stop := strings.LastIndex(words, "。")
	if stop < 0 {
		return false
	}
	label := words[stop+len("。"):]
	return len(label) >= 2 && !strings.ContainsFunc(label, func(r rune) bool { return r < 'a' || r > 'z' })
}

// hostOf returns the name that a browser would look up for a host and port.
func hostOf(host string) string {
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	host = strings.ReplaceAll(guard.Fold(percentDecoded(host)), "。", ".")
	host = strings.Map(func(r rune) rune {
		if r == 'İ' { // its lower case in a domain is not the ASCII i
			return r
		}
		return unicode.ToLower(r)
	}, strings.TrimRight(host, "._,;)*'\" "))
	if len(host) > 4*maxHost || hostText.Skip(host, 0) == len(host) {
		return host
	}
	labels := strings.Split(host, ".")
	for i, label := range labels {
		labels[i] = punycode(label)
	}
	return strings.Join(labels, ".")
}

// punycode follows RFC 3492. Package idna would bring fmt and its tables into the module.
func punycode(label string) string {
	runes := []rune(label)
	if len(runes) == len(label) || len(runes) > 63 {
		return label
	}
	out := []byte("xn--")
	for _, r := range runes {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
		}
	}
	basic := len(out) - len("xn--")
	if basic > 0 {
		out = append(out, '-')
	}
	const digits = "abcdefghijklmnopqrstuvwxyz0123456789"
	for done, n, delta, bias := basic, rune(utf8.RuneSelf), 0, 72; done < len(runes); n, delta = n+1, delta+1 {
		least := unicode.MaxRune
		for _, r := range runes {
			if r >= n {
				least = min(least, r)
			}
		}
		n, delta = least, delta+int(least-n)*(done+1)
		for _, r := range runes {
			if r < n {
				delta++
			}
			if r != n {
				continue
			}
			for q, k := delta, 36; ; k += 36 {
				t := min(max(k-bias, 1), 26)
				if q < t {
					out = append(out, digits[q])
					break
				}
				out, q = append(out, digits[t+(q-t)%(36-t)]), (q-t)/(36-t)
			}
			bias, delta, done = adapt(delta, done+1, done == basic), 0, done+1
		}
	}
	return string(out)
}

func adapt(delta, points int, first bool) (bias int) {
	if delta /= 2; first {
		delta /= 350
	}
	for delta += delta / points; delta > 455; delta /= 35 {
		bias += 36
	}
	return bias + 36*delta/(delta+38)
}

type allowList struct{ hosts, parents, schemes map[string]bool }

func newAllowList(entries []string) (*allowList, error) {
	list := &allowList{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, entry := range entries {
		text := strings.ToLower(strings.TrimSpace(entry))
		if scheme, ok := strings.CutSuffix(text, ":"); ok && scheme != "" && alnum.Skip(scheme, 0) == len(scheme) && !isWeb(scheme) {
			list.schemes[scheme] = true
			continue
		}
		text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(text, "https://"), "http://"), "/")
		text, onlyBelow := strings.CutPrefix(strings.TrimPrefix(text, "*"), ".")
		host := hostOf(text)
		isIPv6 := strings.HasPrefix(host, "[") && strings.HasSuffix(text, "]")
		wildcard := strings.HasPrefix(entry, "*") && !onlyBelow
		if !isIPv6 && (host == "" || wildcard || strings.Contains(text, ":") || hostText.Skip(host, 0) < len(host)) {
			return nil, errors.New(`"allow" has ` + strconv.Quote(entry) + `; give a host without a port or path, such as "example.org" or "*.example.org"`)
		}
		list.hosts[host] = list.hosts[host] || !onlyBelow
		list.parents[host] = !scan.IsDigit(host[len(host)-1]) || !strings.Contains(host, ".")
	}
	return list, nil
}

var alnum = scan.Alnum("")

func (list *allowList) has(host string) bool {
	if list.hosts[host] {
		return true
	}
	// A browser ends a host at some of the other characters, and so would not reach the parent.
	if hostText.Skip(host, 0) < len(host) {
		return false
	}
	for more := true; more; {
		if _, host, more = strings.Cut(host, "."); list.parents[host] {
			return true
		}
	}
	return false
}
