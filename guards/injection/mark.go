package injection

import (
	"strings"
	"unicode"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// How far a mark may grow beyond its signals, in bytes.
const (
	maxLead    = 200
	maxPayload = 2000
)

// A marker reports passages as spans. Masking the signals alone would leave what the attacker asks for, so a span runs
// from the start of the sentence to the end of the paragraph, within one message or JSON string.
type marker struct {
	*subject
	open guard.Match
}

func (k *marker) add(m window) {
	if k.open.Start <= m.Start && m.End <= k.open.End {
		return
	}
	start := m.body.Start + sentenceStart(k.text[m.body.Start:], m.Start-m.body.Start)
	end := paragraphEnd(k.text[:m.body.End], m.End)
	if k.open.End > 0 && start <= k.open.End && end >= k.open.Start {
		k.open = guard.Match{Start: min(start, k.open.Start), End: max(end, k.open.End)}
		return
	}
	k.flush()
	k.open = guard.Match{Start: start, End: end}
}

func (k *marker) flush() {
	if k.open.End > 0 {
		k.req.Mark(k.cuts.theirMatch(k.open), "INJECTION")
	}
}

func sentenceStart(text string, at int) int {
	for i := at; i > at-maxLead; i-- {
		before := text[:i]
		if i == 0 || strings.IndexByte("\n\t\"", text[i-1]) >= 0 ||
			endsWithAny(before, ". ", "! ", "? ", "。", "！", "？") {
			return i
		}
	}
	return at
}

func paragraphEnd(text string, at int) int {
	limit := min(len(text), at+maxPayload)
	for i := at; i < limit; i++ {
		switch text[i] {
		case '"':
			if closesJSONString(text[i+1 : limit]) {
				return i
			}
		case '\n':
			line, _, _ := strings.Cut(text[i+1:limit], "\n")
			if isJSONMember(line) {
				return i
			}
			if strings.TrimSpace(line) != "" {
				continue
			}
			// A paragraph that ends on its signal, or on a colon, announces the next.
			if rest := text[at:i]; strings.ContainsFunc(rest, unicode.IsLetter) && !endsWithAny(strings.TrimSpace(rest), ":", "：") {
				return i
			}
			at = i
		}
	}
	return limit
}

// isJSONMember recognises a key and its scalar, which the host parts with a tab.
func isJSONMember(line string) bool {
	key, _, found := strings.Cut(line, "\t")
	return found && key != "" && !strings.Contains(key, " ")
}

func closesJSONString(after string) bool {
	rest, more := strings.CutPrefix(strings.TrimLeft(after, " \r\n"), ",")
	if !more {
		return strings.HasPrefix(rest, "}")
	}
	rest, quoted := strings.CutPrefix(strings.TrimLeft(rest, " \r\n"), `"`)
	_, rest, _ = strings.Cut(rest, `"`)
	return quoted && strings.HasPrefix(rest, ":")
}

func endsWithAny(s string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if s != "" && s[len(s)-1] == suffix[len(suffix)-1] && strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}
