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
	name := make([]byte, 0, 64)
	for i := max(0, start-16); i < last; i++ {
		if scan.IsLetter(s[i]) {
			name = append(name, s[i]|0x20)
		}
	}
	return classify(string(name))
}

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
			"subscription", "license", "session", "shared", "service", "role"):
			return tokenName
		case !endsIn("public", "pub", "site", "cache", "idempotency", "publishable"):
			return anyKey
		}
	case endsIn("bypass", "compass", "oldpwd", "pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "synctoken"):
	case endsIn("password", "passwd", "passphrase", "pwd", "identified"),
		endsIn("dbpass", "mailpass", "smtppass", "userpass", "adminpass", "sqlpass", "redispass", "ftppass"):
		return passwordName
	case endsIn("secret", "pass"):
		return secretName
	case endsIn("token", "auth", "credential", "credentials", "sig"):
		return tokenName
	}
	return harmless
}
