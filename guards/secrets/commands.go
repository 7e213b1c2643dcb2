package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// A shortFlag is a letter that gives a password, but only to some programs.
type shortFlag struct {
	programs string
	letter   byte
	// attached is set if a value after a space is something else, such as the name of a database.
	attached bool
	example  string
}

var shortFlags = []shortFlag{
	{"mysql mariadb", 'p', true, "mysql -u root -p«{a14}» shop"},
	{"7z unrar", 'p', true, "7z a -p«{a14}» out.7z"},
	{"sshpass psexec mongo smbmap netexec evil-winrm cqlsh", 'p', false, "sshpass -p «{a14}» ssh host"},
	{"login", 'p', false, "docker login -u kim -p «{a14}»"},
	{"redis-cli redis-benchmark valkey-cli", 'a', false, "redis-cli -a «{a14}» ping"},
	{"sqlcmd osql isql bcp mosquitto_ ipmitool zip unzip", 'P', false, "sqlcmd -S db -U sa -P «{a14}»"},
	{"ldap add-generic-password", 'w', false, "ldapsearch -D cn=admin -w «{a14}»"},
}

// shortFlag is given the place of the space before a flag of one letter.
func (x *search) shortFlag(space int) {
	letter, i := x.s[space+2], space+len(" -p")
	attached := scan.At(x.s, i) != ' '
	if !attached {
		i++
	}
	_, closer := x.openQuote(i)
	if closer == "" && len(x.run(i, userinfo)) < minPassword {
		return
	}
	command := commandBefore(x.s, space)
	for _, flag := range shortFlags {
		if flag.letter != letter || flag.attached && !attached || !runs(command, flag.programs) {
			continue
		}
		isLongerFlag := attached && !flag.attached && closer == "" && isWords(x.run(i-1, bare))
		if !isLongerFlag {
			x.argument(i)
		}
		return
	}
}

// commandBefore returns, in lower case, the end of the command that s[i] lies in.
func commandBefore(s string, i int) string {
	text := strings.ReplaceAll(s[max(0, i-sample):i], "\\\n", " ")
	return strings.ToLower(text[strings.LastIndexAny(text, "\n;|&")+1:])
}

// runs reports whether a word of the command starts with the name of one of the programs.
func runs(command, programs string) bool {
	// In "docker run --name mongo -p 27017:27017" the flag is not that program's.
	if strings.Contains(command, " run ") && !strings.Contains(command, "mysql -") {
		return false
	}
	for program := range strings.SplitSeq(programs, " ") {
		if i := strings.Index(command, program); i >= 0 && scan.StartsWord(command, i) {
			return true
		}
	}
	return false
}

// argument marks the password that a command is given at s[i].
func (x *search) argument(i int) {
	if i, closer := x.openQuote(i); closer != "" {
		x.quotedPassword(i, closer)
	} else if scan.At(x.s, i) != '-' {
		x.barePassword(i, false)
	}
}

// longFlag judges the value of a flag such as --db-password, whose last word is s[start:end].
func (x *search) longFlag(start, end int) {
	flag := word.SkipBack(x.s, start, 32)
	if x.s[flag] == '-' && scan.At(x.s, end) != '-' {
		x.assigned(start+1, end)
	} else if scan.HasSuffixFold(x.s[:end], "password ") {
		x.afterTheWordPassword(end)
	}
}

// userFlag is given the place after curl's "-u user:".
func (x *search) userFlag(i int) {
	value := x.run(i, bare)
	if !strings.HasPrefix(value, "//") && digits.Skip(value, 0) < len(value) {
		x.barePassword(i, false)
	}
}
