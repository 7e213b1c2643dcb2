package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// isFiller recognises what stands in for a key: a few characters repeated, or a provider's documented example.
func isFiller(value string) bool {
	repeats := 0
	for i := 1; i < len(value); i++ {
		if value[i] == value[i-1] {
			repeats++
		}
	}
	return repeats*2 >= len(value) && strings.Count(value, "AAAA") < 3 ||
		strings.Contains(value, "EXAMPLE") || strings.Contains(value, "xxxxxx") || strings.Contains(value, "XXXXXX")
}

// isWords reports whether value reads as a name in any style of code, rather than as random characters.
func isWords(value string) bool {
	inWords, all, numbers := 0, 0, 0
	for i := 0; i < len(value); {
		start, vowel := i, false
		switch c := value[i]; {
		case scan.IsDigit(c):
			i, numbers = digits.Skip(value, i), numbers+1
		case scan.IsLetter(c):
			capitals := scan.IsUpper(c) && scan.IsUpper(scan.At(value, i+1))
			for ; i == start || capitals && scan.IsUpper(scan.At(value, i)) || !capitals && scan.IsLower(scan.At(value, i)); i++ {
				vowel = vowel || vowels[value[i]|0x20]
			}
			apart := !scan.IsAlnum(scan.At(value, start-1)) && !scan.IsAlnum(scan.At(value, i))
			if n := i - start; n <= 20 && (apart || vowel && n >= 3 && !capitals) {
				inWords += n
			}
		default:
			i++
			continue
		}
		all += i - start
	}
	return numbers < 3 && inWords*4 >= all*3
}

var vowels = scan.Of("aeiouy")

// stockWords make up the passwords of tutorials and templates. A longer word comes before one that starts it.
var stockWords = [...]string{
	"password", "passwd", "passphrase", "pass", "pwd", "secret", "token", "key", "api", "your", "my", "the", "here", "goes",
	"username", "user", "admin", "root", "db", "database", "new", "old", "current", "some", "test", "example", "sample", "dummy",
	"fake", "changeme", "change", "me", "it", "replace", "enter", "insert", "placeholder", "redacted", "hidden", "strong",
	"secure", "super", "plain", "hashed", "wrong", "invalid", "valid", "postgres", "mysql", "guest", "string", "text", "value",
	"required", "optional", "none", "null", "nil", "undefined", "true", "false", "empty", "default", "foo", "bar", "xxx",
	"123456", "12345", "1234", "123", "1", "2",
}

// isStock reports whether value has nothing but stock words.
func isStock(value string) bool {
next:
	for value = strings.TrimLeft(value, "_-. "); value != ""; value = strings.TrimLeft(value, "_-. ") {
		for _, word := range &stockWords {
			if value[0]|0x20 == word[0]|0x20 && scan.HasPrefixFold(value, word) {
				value = value[len(word):]
				continue next
			}
		}
		return false
	}
	return true
}

// isDescription recognises what a password is said to be: "SHA-256", "base64-encoded", "12-character".
func isDescription(value string) bool {
	terms := 0
	for part := range strings.FieldsFuncSeq(strings.ToLower(value), func(r rune) bool { return r == '-' || r == '/' }) {
		switch {
		case scan.Listed(technical, part):
			terms++
		case len(part) > 4 || digits.Skip(part, 0) < len(part):
			return false
		}
	}
	return terms > 0
}

const technical = " aws4 sha sha1 sha2 sha3 sha256 sha384 sha512 md5 aes aes128 aes256 rsa rsa2048 des 3des sm2 sm3 sm4 gcm cbc hmac bcrypt scrypt " +
	"argon2 argon2i argon2id base32 base64 rot13 utf hash hashed encoded encrypted salted " +
	"character characters char digit digits letter bit bits byte bytes "

// isPlaceholder recognises what only points at a password: templates, variables, masks, paths and hashes.
func isPlaceholder(value string) bool {
	for _, opening := range [...]string{"${", "$(", "#{", "%(", "%s", "{{", "[^", "***", "...", "./", "../", "~/", "$2a$", "$2b$", "$2y$", "$argon2", "$5$", "$6$", "pbkdf2"} {
		if strings.HasPrefix(value, opening) {
			return true
		}
	}
	first, last := value[0], value[len(value)-1]
	switch {
	case first == '<' && last == '>', first == '{' && last == '}', first == '[' && last == ']', first == '%' && last == '%':
		return true
	case first == '$' || first == '@' || first == ':' || first == '/':
		if opaque.Skip(value, 1) == len(value) && isWords(value) {
			return true
		}
	}
	if isStock(value) || isFiller(value) || isDescription(value) {
		return true
	}
	if isReference(value) || isAboutPasswords(value) {
		return true
	}
	// A phrase or a constant that speaks of the secret: "your_gmail_password", "DB_PASSWORD".
	if dotted.Skip(value, 0) < len(value) || strings.ContainsAny(value, "0123456789") {
		return false
	}
	lower := strings.ToLower(value)
	return strings.HasPrefix(lower, "your") || strings.HasSuffix(lower, "here") ||
		strings.Contains(value, "_") && value == strings.ToUpper(value)
}
