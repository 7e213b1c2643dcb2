package pii

import (
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const (
	maxName   = 64
	maxDomain = 120
)

// notDomains end the names of files, such as icon@2x.png, and of no top-level domain.
const notDomains = " png jpg jpeg gif svg webp avif ico pdf js mjs jsx ts tsx css json html txt yaml yml toml service socket timer "

// letterSize returns the length of the letter or digit that starts s, or 0. Alphabets that are written with spaces count;
// Chinese does not, as it runs up to an address on both sides.
func letterSize(s string) int {
	if s == "" || scan.IsAlnum(s[0]) {
		return min(len(s), 1)
	}
	if r, size := utf8.DecodeRuneInString(s); 0xC0 <= r && r < 0x530 && r != '×' && r != '÷' || 0x1E00 <= r && r < 0x1F00 {
		return size
	}
	return 0
}

// atSigns are the @ as it is written in text, in a URL, in a URL within a URL, and in XML.
var atSigns = []string{"@", "%40", "%2540", "&#64;", "&#064;", "&#x40;"}

func emailAt(s string, at int) item {
	sign := prefixAmong(s[at:], atSigns)
	if sign == 0 || letterSize(s[at+sign:]) == 0 {
		return item{}
	}
	start := nameStart(s, at)
	if start == at {
		return item{}
	}
	end, suffix := domainEnd(s, at+sign)
	// An address as long as the reach cannot wait for its last label.
	if end-start >= reach {
		return item{email, start, end}
	}
	if suffix == 0 || scan.Listed(notDomains, strings.ToLower(s[suffix:end])) {
		return item{}
	}
	next := scan.At(s, end)
	isCode := isCodeOrPackage(s[start:at], s[at+sign:end], next)
	isRemote := s[start:at] == "git" || next == ':' && (scan.At(s, end+1) == '~' || scan.At(s, end+1) == '/') || followsLogin(s[:start])
	if isCode || isRemote || isUserinfo(s, start) {
		return item{}
	}
	return item{email, start, end}
}

// mailDomains are the top-level domains of more than two letters that most addresses have.
var mailDomains = wordList{words: " app biz cloud com corp dev edu email example gov info int internal invalid local mail " +
	"mil name net online org pro site tech test top xyz "}

// isCodeOrPackage reports whether name@domain, with next after it, has some other meaning.
func isCodeOrPackage(name, domain string, next byte) bool {
	first, rest, _ := strings.Cut(domain, ".")
	last := domain[strings.LastIndexByte(domain, '.')+1:]
	switch {
	case next == '(' && len(name) == 1: // a@b.dot(c)
		return true
	case domain == "openssh.com" || domain == "libssh.org": // aes256-gcm@openssh.com
		return strings.ContainsAny(name, "-0123456789")
	case first == "self": // x@self.weight
		return !mailDomains.has(last)
	case isVersion(first, rest): // pkg@1.2.3.tar.gz, node@20.rb
		return true
	case len(last) == 2 || mailDomains.has(last):
		return false
	}
	isLabel := isOneOf(name, "this", "super", "return") // this@Login.start
	isCall := next == '(' || next == '['                // w@inputs.transpose()
	isRef := strings.HasSuffix(name, ".git")            // lib.git@release-1.beta
	return isLabel || isCall || isRef || hasCamelCase(last)
}

// isVersion is told the first label of a domain, and the others. Some providers' names are numbers, such as 163.com.
func isVersion(first, rest string) bool {
	first = strings.TrimPrefix(first, "v")
	if first == "" || countDigits(first) != len(first) {
		return false
	}
	return scan.IsDigit(rest[0]) && !strings.HasPrefix(rest, "163.") || len(first) <= 2 && !mailDomains.has(rest) && rest != "cn"
}

func hasCamelCase(word string) bool {
	for i := 1; i < len(word); i++ {
		if scan.IsUpper(word[i]) && scan.IsLower(word[i-1]) {
			return true
		}
	}
	return false
}

// followsLogin reports whether before ends in a command that takes user@host. In capitals, "SSH" is a word of prose.
func followsLogin(before string) bool {
	return strings.HasSuffix(before, "ssh ") || strings.HasSuffix(before, "sftp ") || strings.HasSuffix(before, "ssh-copy-id ")
}

func nameStart(s string, at int) int {
	start := at
	for i := at; i > 0; {
		_, size := utf8.DecodeLastRuneInString(s[:i])
		if i -= size; at-i > maxName {
			break
		}
		switch c := s[i]; {
		case scan.At(s, i-1) == '\\' && (c == 'n' || c == 'r' || c == 't'):
			return start
		case endsEncodedDelimiter(s[:i+1]):
			return start
		case letterSize(s[i:]) > 0:
			start = i
		case c == '.' && scan.At(s, i-1) != '.', c == '_', c == '-', c == '+', c == '%':
		case c == '\'' && scan.IsLetter(scan.At(s, i-1)) && !scan.IsAlnum(scan.At(s, i-2)) && s[i-1]|0x20 == 'o':
		case c == '\'' && scan.IsLetter(scan.At(s, i-1)) && scan.IsLetter(scan.At(s, i+1)) && !isStringPrefix(s, i-1):
		default:
			return start
		}
	}
	return start
}

// endsEncodedDelimiter recognises the likes of %3D and %20, which part a name from what is before it.
func endsEncodedDelimiter(s string) bool {
	n := len(s)
	return n >= 3 && s[n-3] == '%' && isOneOf(s[n-2:], "20", "22", "26", "2c", "2f", "3a", "3b", "3c", "3d", "3f")
}

// isStringPrefix recognises the letter of f'…' and its like.
func isStringPrefix(s string, i int) bool {
	return strings.IndexByte("bfrune", s[i]|0x20) >= 0 && !scan.IsAlnum(scan.At(s, i-1))
}

// domainEnd returns the end of the domain at s[start], and the start of its top-level label or 0 if it has none.
func domainEnd(s string, start int) (end, suffix int) {
	s = s[:min(len(s), start+maxDomain)]
	i := start
	for {
		label, letters := i, i
		for n := letterSize(s[i:]); n > 0 || i > label && scan.At(s, i) == '-'; n = letterSize(s[i:]) {
			if letters == i && n > 0 && !scan.IsDigit(s[i]) {
				letters += n
			}
			i += max(n, 1)
		}
		if scan.HasPrefixFold(s[label:], "xn--") {
			letters = i
		}
		// In "kim@example.org.Then" a sentence follows.
		if suffix > 0 && scan.IsUpper(scan.At(s, label)) && scan.IsLower(scan.At(s, label+1)) && scan.IsLower(s[suffix]) &&
			scan.Listed(" com org net edu gov ", s[suffix:end]) && letters-label > 2 {
			return end, suffix
		}
		if label > start && letters-label >= 2 {
			end, suffix = letters, label
		}
		if i == label || scan.At(s, i) != '.' {
			break
		}
		i++
	}
	if suffix == 0 {
		return i, 0
	}
	return end, suffix
}

var userChars = scan.Alnum("._-%:!$*+~")

// isUserinfo reports whether the name at s[start] is the user or the password of a URL.
func isUserinfo(s string, start int) bool {
	return strings.HasSuffix(s[:userChars.SkipBack(s, start, 48)], "://")
}

var nameChars = scan.Alnum("._-+%")

// namesMailbox reports whether a number is part of an email address, which is then the one thing to mask.
func namesMailbox(s string, number item) bool {
	at := nameChars.Skip(s[:min(len(s), number.start+maxName)], number.end)
	if encoded := strings.Index(s[min(at, number.end):at], "%40"); encoded >= 0 {
		at = number.end + encoded
	}
	address := emailAt(s, at)
	return address.kind == email && address.start <= number.start
}
