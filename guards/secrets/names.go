package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

type nameKind int

const (
	harmless nameKind = iota
	anyKey            // may as well be the key of a map or a cache
	tokenName
	secretName // may be chosen by a person, or may name where a secret is kept
	passwordName
)

// nameAt classifies the name whose last word starts the introduction s[start:end].
func nameAt(s string, start, end int) nameKind {
	last := letters.Skip(s[:end], start+1)
	if s[start] >= 0x80 {
		if word := s[start : start+len("密码")]; word == "密码" || word == "密碼" || word == "口令" {
			return passwordName
		}
		return tokenName
	} else if s[start] == '-' || s[start] == ':' {
		last = end
	}
	if isHarmless(s, start, last) {
		return harmless
	}
	switch strings.ToLower(s[start:last]) {
	case "_pat":
		return tokenName
	case "_pw":
		return passwordName
	}
	name := make([]byte, 0, 64)
	for i := max(0, start-16); i < last; i++ {
		if scan.IsLetter(s[i]) {
			name = append(name, s[i]|0x20)
		}
	}
	return classify(string(name))
}

// handles are the words before "token" that make it a place in a list, or the id of a thing.
const handles = " page paging next prev previous forward backward skip delta cursor scroll marker continue resume resumption " +
	"start starting since after before sequence change idempotency idempotence dedup cancel cancellation lock " +
	"doc docx document file folder sheet spreadsheet wiki obj parent image media "

// isHarmless recognises, by what surrounds its last word s[start:last], a name that only looks like a secret's.
func isHarmless(s string, start, last int) bool {
	if strings.EqualFold(s[start:last], "token") && scan.Listed(handles, wordBefore(s, start)) {
		return true
	}
	name := word.SkipBack(s, start, 32)
	isTestResult := s[name:last] == "PASS" && scan.At(s, last) == ':'
	// In a shell, ${PASSWORD:?message} and ${PASSWORD:+text} give it no value.
	isCheck := strings.HasSuffix(s[:name], "${") && (strings.HasPrefix(s[last:], ":?") || strings.HasPrefix(s[last:], ":+"))
	isColumn := scan.HasSuffixFold(s[:name], "name:") && scan.At(s, last) == ':' // username:password:uid:gid
	return isTestResult || isCheck || isColumn
}

// wordBefore returns, in lower case, the word of a name that comes before the one at s[i].
func wordBefore(s string, i int) string {
	if c := scan.At(s, i-1); c == '_' || c == '-' {
		i--
	}
	start := smallLetters.SkipBack(s, i, 16)
	if start == i {
		start = upper.SkipBack(s, i, 16)
	} else if scan.IsUpper(scan.At(s, start-1)) {
		start--
	}
	return strings.ToLower(s[start:i])
}

var smallLetters = scan.Of("abcdefghijklmnopqrstuvwxyz")

var letters = scan.Of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")

// classify is given the text up to the end of a name, in lower case and without separators.
func classify(name string) nameKind {
	endsIn := func(words ...string) bool {
		for _, word := range words {
			if strings.HasSuffix(name, word) {
				return true
			}
		}
		return false
	}
	switch {
	case endsIn("key"):
		name = strings.TrimSuffix(name, "key")
		switch {
		case endsIn("secret"):
			return secretName
		case endsIn("api", "access", "private", "app", "auth", "account", "master", "client", "signing", "encryption",
			"subscription", "license", "session", "shared", "service", "role", "consumer", "device", "deploy", "admin", "developer"):
			return tokenName
		case !endsIn("public", "pub", "site", "cache", "idempotency", "publishable"):
			return anyKey
		}
	case endsIn("bypass", "compass", "oldpwd", "pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "synctoken",
		"publickeytoken"):
	case endsIn("password", "passwd", "passphrase", "pwd", "identified"),
		endsIn("dbpass", "mailpass", "smtppass", "userpass", "adminpass", "sqlpass", "redispass", "ftppass", "authpass", "storepass", "keypass"):
		return passwordName
	case endsIn("secret", "pass"):
		return secretName
	case endsIn("token", "auth", "authorization", "credential", "credentials", "sig"):
		return tokenName
	}
	return harmless
}
