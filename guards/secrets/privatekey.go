package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const (
	// minLine is the shortest run of base64 that is taken for a line of a key and not for a word.
	minLine = 20
	// maxGap bounds the characters between two lines: indentation, quotes, a short last line and a checksum.
	maxGap = 64
)

// lineBreak holds what comes between the lines of a key in a file, a quotation, a comment or a string of code.
var lineBreak = scan.Of(" \t\r\n\\\"'`,;>#*.")

// privateKey marks the block that a BEGIN line opens, up to its END line or, if it is cut off, its last line.
func (x *search) privateKey(begin guard.Match) {
	_, i := x.around(begin)
	opening := strings.TrimLeft(strings.ReplaceAll(x.s[i:min(len(x.s), i+maxGap)], `\n`, "\n"), " \t\r\n")
	headers := false
	for _, name := range [...]string{"Proc-Type:", "Version:", "Comment:"} {
		headers = headers || strings.HasPrefix(opening, name)
	}
	end, lines, words := begin.End, 0, 0
	for at, gap := end, 0; gap <= maxGap || headers && lines == 0 && gap <= reach; {
		c, next := x.Next(at)
		switch {
		case c == '-':
			if footer := x.footerEnd(at); footer > 0 && (lines > 0 || headers) {
				x.markRange(guard.Match{Start: begin.Start, End: footer}, "private key")
				return
			} else if footer != 0 || !headers || lines > 0 {
				next = at
			}
		case c == '\\':
			if escaped, after := x.Next(next); escaped == 'n' || escaped == 'r' {
				next = after
			}
		case encoded[c]:
			next = x.Run(at, encoded)
			line := guard.Fold(x.Raw()[at:next])
			after, _ := x.Next(next)
			switch {
			case len(line) >= minLine && (lines > 0 || !isWords(line[:minLine]) && !strings.Contains(line[:minLine], "XXXXXX")):
				end, gap, words = next, 0, 0
				if len(line) != 32 || !headers { // else it is the IV in a header, and the body is still to come
					lines++
				}
			case line == "+":
			case lines > 0 && words == 0 && after != ' ' && !isWords(line):
				end, words = next, 1
			case !headers || lines > 0:
				if words++; words > 2 || lines == 0 {
					next = at
				}
			}
			if end != next || words > 0 {
				gap += len(line) - 1
			}
		case !lineBreak[c] && (!headers || lines > 0):
			next = at
		}
		if next == at {
			break
		}
		at, gap = next, gap+1
	}
	if lines > 0 || headers {
		x.markRange(guard.Match{Start: begin.Start, End: end}, "private key")
	}
}

// footerEnd returns the end of the END line at an offset in the text, -1 for another line of dashes, or else 0.
func (x *search) footerEnd(at int) int {
	var line []byte
	for len(line) < 48 {
		c, next := x.Next(at)
		if c != '-' && c != ' ' && !upper[c] {
			break
		}
		if line, at = append(line, c), next; len(line) > 10 && string(line[len(line)-5:]) == "-----" {
			if strings.HasPrefix(string(line), "-----END") {
				return at
			}
			break
		}
	}
	if strings.HasPrefix(string(line), "-----") {
		return -1
	}
	return 0
}
