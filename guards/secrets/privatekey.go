package secrets

import (
	"encoding/base64"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A key's lines are found by how they look, so anything may stand between them: line numbers, a file's name, the
// signs of a diff, a log's time stamps, or the quotes of a string in code.

const (
	beginLine = `-----BEGIN[A-Z0-9 ]{0,20} PRIVATE KEY(?: BLOCK)?-----`
	// keyBodies matches where base64 may be a private key: a PEM file encoded again, OpenSSH's format, or DER.
	keyBodies = `LS0tLS1CRUdJTi|b3BlbnNzaC1rZXktdjE|MII[\w+/]{3}IBA[AD]|MI[GH][\w+/]AgE[AB]|M[CEH][\w+/]CAQ[AE]`
)

const (
	// minLine is the shortest run of base64 that is taken for a line of a key and not for a word.
	minLine = 20
	// longLine is a run too long to be a word, however it reads.
	longLine = 40
	// maxShortLines allows for a short last line and a checksum.
	maxShortLines = 2
)

// lineBreak holds what comes between the lines of a key in a file, a quotation, a comment or a string of code.
var lineBreak = scan.Of(" \t\r\n\\nr\"'`,;>#*.+")

// A block is a private key that is being read.
type block struct {
	guard.Match
	// headers are the names of the lines that may still come before the body.
	headers    []string
	shortLines int
}

// privateKey marks the block that a BEGIN line opens, up to its END line or, if it is cut off, its last line.
func (x *search) privateKey(begin guard.Match) {
	start, end := x.around(begin)
	b := block{Match: begin, headers: []string{"Proc-Type:", "DEK-Info:"}}
	if strings.Contains(x.s[start:end], "BLOCK") {
		b.headers = []string{"Version:", "Comment:"}
	}
	ahead := x.s[end:min(len(x.s), end+reach)]
	from, to := b.firstLine(ahead)
	if to == 0 || end+from > start+reach {
		return
	}
	first := x.Range(end+from, end+to)
	if end+to > start+reach {
		// A stream may have let the BEGIN line go by now.
		b.Start = first.Start
	}
	b.End = x.Run(first.End, encoded)
	x.finishKey(b)
}

// firstLine returns as much of a header or a line as shows that a key follows its BEGIN line.
func (b *block) firstLine(ahead string) (from, to int) {
	for i := 0; i < len(ahead) && !strings.HasPrefix(ahead[i:], "-----"); {
		if n := b.header(ahead[i:]); n > 0 {
			return i, i + n
		}
		run := runAt(ahead, i)
		if n := lineEvidence(ahead[:i], run); n > 0 {
			return i, i + n
		}
		i += max(1, len(run))
	}
	return 0, 0
}

// lineEvidence returns how much of a run shows it to be a key's first line, or 0. The gap lies between it and BEGIN.
func lineEvidence(gap, run string) int {
	if len(run) < minLine {
		return 0
	}
	adjoins := lineBreak.Skip(gap, 0) == len(gap)
	if adjoins && looksEncoded(run[:minLine]) {
		return minLine
	}
	if !adjoins && lineEnds(gap) == 0 {
		return 0
	}
	// After other text, a short run may be a name in the code that parses keys.
	n := min(len(run), longLine)
	isLong := n == longLine || len(gap)+n == reach
	if isLong && looksEncoded(run[:n]) {
		return n
	}
	return 0
}

func lineEnds(s string) int { return strings.Count(s, "\n") + strings.Count(s, `\n`) }

// runAt returns the base64 at s[i]. The letter of an escaped line end is none.
func runAt(s string, i int) string {
	if scan.At(s, i-1) == '\\' && (s[i] == 'n' || s[i] == 'r') {
		return ""
	}
	return s[i:encoded.Skip(s, i)]
}

func looksEncoded(run string) bool {
	return run != strings.ToLower(run) && !isWords(run) && !strings.Contains(run, "XXXXXX")
}

// header returns the length of the header's name that s starts with, or 0.
func (b *block) header(s string) int {
	for _, name := range b.headers {
		if strings.HasPrefix(s, name) {
			return len(name)
		}
	}
	return 0
}

// finishKey takes in line after line, while the next is within reach, and marks the block.
func (x *search) finishKey(b block) {
	for {
		_, i := x.around(guard.Match{Start: b.End, End: b.End})
		n, closed := b.nextLine(x.s[i:min(len(x.s), i+reach)])
		if n == 0 {
			break
		}
		b.End = x.Range(i, i+n).End
		if closed {
			break
		}
		b.End = x.Run(b.End, encoded)
	}
	x.markRange(b.Match, "private key")
}

// nextLine returns how much of the text ahead belongs to the block, and whether that ends in the END line.
func (b *block) nextLine(ahead string) (n int, closed bool) {
	short := 0
	for i := 0; i < len(ahead) && !strings.HasPrefix(ahead[i:], "-----BEGIN"); {
		if size := footer(ahead[i:]); size > 0 {
			return i + size, true
		}
		if size := b.header(ahead[i:]); size > 0 {
			return i + size, false
		}
		run := runAt(ahead, i)
		end := i + len(run)
		if len(run) >= longLine || len(run) >= minLine && !isWords(run) {
			b.shortLines = 0
			return end, false
		}
		if short == 0 && run != "" && isLastLine(ahead, i, end) {
			short = end
		}
		i = max(i+1, end)
	}
	b.shortLines++
	if b.shortLines > maxShortLines {
		return 0, false
	}
	return short, false
}

// isLastLine reports whether ahead[start:end], a short run, ends the very next line and is no word.
func isLastLine(ahead string, start, end int) bool {
	run, before := ahead[start:end], ahead[:start]
	endsLine := end == len(ahead) || strings.IndexByte("\r\n\\\"'`", ahead[end]) >= 0
	if !endsLine || lineEnds(before) > 1 {
		return false
	}
	padded := len(run) >= 4 && strings.HasSuffix(run, "=")
	return padded || !isWords(run) && digits.Skip(run, 0) < len(run)
}

var footerText = scan.Of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ")

// footer returns the length of the END line that s starts with, or 0.
func footer(s string) int {
	if !strings.HasPrefix(s, "-----END") {
		return 0
	}
	end := footerText.Skip(s, len("-----END"))
	if !strings.HasPrefix(s[end:], "-----") {
		return 0
	}
	return end + len("-----")
}

// keyBody marks a private key that starts at s[i] with no BEGIN line in sight.
func (x *search) keyBody(i int) {
	line := x.run(i, encoded)
	if len(line) < longLine || !startsWord(x.s, i) || isFiller(line) {
		return
	}
	decoded, _ := base64.StdEncoding.DecodeString(line[:len(line)&^3])
	if !isPrivateKey(string(decoded)) {
		return
	}
	b := block{Match: x.Range(i, i+len(line))}
	b.End = x.Run(b.End, encoded)
	wrapped := len(line) < sample && len(line) >= 60 && !strings.HasSuffix(line, "=")
	if wrapped {
		x.finishKey(b)
	} else {
		x.markRange(b.Match, "private key")
	}
}

// isPrivateKey is given the first bytes of a file.
func isPrivateKey(file string) bool {
	if strings.HasPrefix(file, "-----BEGIN") {
		return strings.Contains(file, " PRIVATE K")
	}
	if strings.HasPrefix(file, "openssh-key-v1") {
		return true
	}
	// In DER it is a sequence that opens with a version. Certificates and public keys have none there.
	header := 2
	if size := scan.At(file, 1); size > 0x80 {
		header += int(size - 0x80)
	}
	fields := file[min(header, len(file)):]
	for _, opening := range [...]string{
		"\x02\x01\x00\x02", // PKCS #1 and DSA
		"\x02\x01\x00\x30", // PKCS #8
		"\x02\x01\x01\x04", // SEC 1
	} {
		if strings.HasPrefix(fields, opening) {
			return true
		}
	}
	return false
}
