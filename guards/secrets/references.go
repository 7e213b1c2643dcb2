package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// stores start a value that says where a secret is kept, or that holds it encrypted.
var stores = [...]string{
	"op://", "arn:", "file:", "classpath:", "env:", "vault:", "secret:", "secretsmanager:", "ssm:", "sm://", "keyring:",
	"ref+", "projects/", "@microsoft.keyvault", "enc[", "enc(", "{cipher}", "!vault", "$ansible_vault", "http://", "https://",
}

func isReference(value string) bool {
	for _, store := range &stores {
		if scan.HasPrefixFold(value, store) {
			return true
		}
	}
	return false
}

// translations are the label of a password's field in other languages.
const translations = " passwort kennwort contraseña contrasenya senha palavra-passe wachtwoord hasło heslo geslo lozinka lösenord " +
	"adgangskode passord salasana jelszó parola parolă şifre пароль парола лозинка κωδικός סיסמה 비밀번호 "

// isAboutPasswords recognises what the code of a login page assigns to that name: a label, a rule or a version.
func isAboutPasswords(value string) bool {
	lower := strings.ToLower(value)
	rule, _, isList := strings.Cut(lower, "|")
	isRule := isList && scan.Listed(" required nullable sometimes bail string confirmed ", rule)
	return isRule || isVersion(value) || scan.Listed(translations, strings.TrimSuffix(lower, ":")) || namesPassword(lower)
}

var (
	rangeSigns  = scan.Of("^~<>=v")
	versionText = scan.Of("0123456789.x*")
)

// isVersion recognises the likes of ^4.0.15 and 1.2.0-beta.1.
func isVersion(value string) bool {
	value, _, _ = strings.Cut(value[rangeSigns.Skip(value, 0):], "-")
	return strings.Count(value, ".") == 2 && versionText.Skip(value, 0) == len(value)
}

var selectorText = scan.Alnum("_-./:#[]='\"()")

// namesPassword recognises a selector, a route or a variable: "#password", "auth/reset-password", "base64Password".
func namesPassword(lower string) bool {
	if !strings.Contains(lower, "passw") || selectorText.Skip(lower, 0) < len(lower) {
		return false
	}
	for _, term := range [...]string{"base64", "b64", "sha256", "sha1", "md5", "utf8", "oauth2"} {
		lower = strings.ReplaceAll(lower, term, "")
	}
	return !strings.ContainsAny(lower, "0123456789") && (strings.Contains(lower, "password") || strings.Contains(lower, "passwd"))
}

// namesSecret recognises a variable that holds a secret, whatever acronyms come first: testRSA2048PrivateKey.
func namesSecret(value string) bool {
	if nameText.Skip(value, 0) < len(value) {
		return false
	}
	for _, ending := range [...]string{"Key", "KeyID", "KeyId", "Token", "Secret", "Password"} {
		if strings.HasSuffix(value, ending) {
			return true
		}
	}
	return false
}

// isObjectID recognises the likes of 1.3.6.1.5.5.7.3.1.
func isObjectID(value string) bool {
	return strings.Count(value, ".") >= 3 && versionText.Skip(value, 0) == len(value)
}

// isOneWord recognises a long word with a capital, as German has them.
func isOneWord(value string) bool {
	return scan.IsUpper(value[0]) && letters.Skip(value, 0) == len(value) && value[1:] == strings.ToLower(value[1:])
}

// isBetweenStrings recognises the code from one string's end to the next one's start: `).append(user).append(`.
func isBetweenStrings(value string) bool {
	return strings.IndexByte(")]},;+.", value[0]) >= 0 && isWords(value)
}
