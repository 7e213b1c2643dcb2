package view_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

func stringsIn(v jsondoc.Value) (all []jsondoc.Value) {
	for item := range v.Items() {
		all = append(all, stringsIn(item)...)
	}
	for _, member := range v.Members() {
		all = append(all, stringsIn(member)...)
	}
	if v.Str() != "" {
		all = append(all, v)
	}
	return all
}

// facts lists what can be seen of a transcript.
func facts(t *transcript.Transcript) []any {
	all := []any{string(t.Body.JSON()), string(t.List().JSON()), string(t.Listed("").JSON()), t.Body.Member("max_tokens").Int()}
	for i := 0; i < len(t.Entries); i = t.Unit(i) + 1 {
		all = append(all, t.PlainText(i), t.Sum(i))
	}
	return all
}

func TestAnEditedConversationIsTheOneThatItsBodyWouldBeReadAs(t *testing.T) {
	formats := map[string]wire.Format{llmtest.Chat: format.Chat, llmtest.Responses: format.Responses, llmtest.Messages: format.Anthropic}
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom([]string{llmtest.Chat, llmtest.Responses, llmtest.Messages}).Draw(t, "path")
		body, _ := jsondoc.Parse([]byte(" " + llmtest.AgentRun{}.Request(path, 3)))
		before, _ := formats[path].Request(body)
		facts(before)
		// Words are what masks change. Any other string may change how the body is read.
		places := stringsIn(body)
		if rapid.Bool().Draw(t, "only words") {
			places = slices.DeleteFunc(places, func(v jsondoc.Value) bool { return !strings.ContainsAny(v.Str(), " /") })
		}
		var edits []jsondoc.Replacement
		for _, old := range rapid.SliceOfN(rapid.SampledFrom(places), 1, 4).Draw(t, "places") {
			words := rapid.SampledFrom([]string{"[MASK]", "user", "", strings.Repeat("长\n", 99)}).Draw(t, "words")
			edits = append(edits, jsondoc.Replacement{Old: old, New: jsondoc.Quote(words)})
		}
		edited, err := before.Edited(edits)
		read, readErr := formats[path].Request(jsondoc.Assembled(body.Replace(edits)))
		if (err == nil) != (readErr == nil) || err == nil && !reflect.DeepEqual(facts(edited), facts(read)) {
			t.Fatalf("%v, %v: %s", err, readErr, body.Replace(edits))
		}
	})
}
