package shell

import (
	"strconv"
	"strings"
)

// unescape decodes the escapes of $'...', printf and echo -e.
func unescape(s string) string {
	var out []byte
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' || i+1 == len(s) {
			out = append(out, s[i])
			continue
		}
		i++
		if at := strings.IndexByte(`abeEfnrtv\'"?`, s[i]); at >= 0 {
			out = append(out, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[at])
			continue
		}
		if s[i] == 'c' && i+1 < len(s) {
			i++
			out = append(out, s[i]&0x1f)
			continue
		}
		start, base, digits, alphabet := i, 8, 3, "01234567"
		if at := strings.IndexByte("xuU", s[i]); at >= 0 {
			start, base, digits, alphabet = i+1, 16, 2<<at, "0123456789abcdefABCDEF"
		}
		end := start
		for end < len(s) && end < start+digits && strings.IndexByte(alphabet, s[end]) >= 0 {
			end++
		}
		n, err := strconv.ParseUint(s[start:end], base, 32)
		switch {
		case err != nil:
			out, end = append(out, '\\', s[i]), i+1
		case digits > 3:
			out = append(out, string(rune(n))...)
		default:
			out = append(out, byte(n))
		}
		i = end - 1
	}
	return string(out)
}
