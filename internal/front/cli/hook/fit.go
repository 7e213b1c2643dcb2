package hook

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// longTexts are the lengths in bytes above which text is given up, one after the other, to make a session fit.
var longTexts = []int{16 << 10, 1 << 10, 200}

// fit shortens a session to room bytes, the longest and oldest text first. Every call stays.
func fit(messages []message, room int) []message {
	size := 0
	for _, m := range messages {
		size += len(m.content)
	}
	for _, limit := range longTexts {
		for i := 0; i < len(messages) && size > room; i++ {
			m := &messages[i]
			if len(m.content) > limit {
				short := shortened(jsondoc.Assembled(m.content), limit)
				size += len(short) - len(m.content)
				m.content = short
			}
		}
	}
	return messages
}

// shortened leaves out long results altogether. A guard allows for any outcome of a call that has no result,
// whereas it would take part of one for the whole.
func shortened(content jsondoc.Value, limit int) []byte {
	if content.Kind() == abi.Array {
		var kept [][]byte
		for block := range content.Items() {
			if block.Member("type").Str() != "tool_result" || len(block.Member("content").JSON()) <= limit {
				kept = append(kept, block.JSON())
			}
		}
		content = jsondoc.Assembled(jsondoc.Array(kept...))
	}
	var cuts []jsondoc.Replacement
	walk(content, func(v jsondoc.Value) {
		if v.Kind() == abi.String && len(v.Bytes()) > limit {
			cuts = append(cuts, abridged(v, limit/2))
		}
	})
	return content.Replace(cuts)
}

// withoutMedia replaces images and documents, which are most of a long transcript and which no guard reads.
func withoutMedia(content jsondoc.Value) []byte {
	var cuts []jsondoc.Replacement
	walk(content, func(v jsondoc.Value) {
		data := v.Member("data")
		if v.Member("type").Str() == "base64" && data.Kind() == abi.String {
			cuts = append(cuts, abridged(data, 0))
		}
	})
	return content.Replace(cuts)
}

// abridged keeps the start of a string and adds a digest, so that different strings stay different.
func abridged(v jsondoc.Value, keep int) jsondoc.Replacement {
	digest := sha256.Sum256(v.Bytes())
	start := strings.ToValidUTF8(string(v.Bytes()[:keep]), "")
	return jsondoc.Replacement{Old: v, New: jsondoc.Quote(fmt.Sprintf("%s%x", start, digest[:8]))}
}

func walk(v jsondoc.Value, visit func(jsondoc.Value)) {
	visit(v)
	for item := range v.Items() {
		walk(item, visit)
	}
	for _, member := range v.Members() {
		walk(member, visit)
	}
}
