package trial

import (
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// attachments holds the parts of pictures, sounds and files that no guard reads, and that none would therefore mask.
type attachments struct {
	// contents cannot be masked, so they are emptied.
	contents []jsondoc.Replacement
	// links can hold a token or an address.
	links []jsondoc.Value
	// read has the values that guards read, each with the kind of its entry.
	read map[jsondoc.Value]transcript.Kind
}

var linkStart = regexp.MustCompile(`^\w+://`)

func attachmentsOf(t *transcript.Transcript) *attachments {
	a := &attachments{read: map[jsondoc.Value]transcript.Kind{}}
	for _, e := range t.Entries {
		for _, text := range e.Text {
			a.read[text] = e.Kind
		}
	}
	a.walk(t.Body, "")
	return a
}

// walk goes through a value that is not text. name is that of the member which holds it.
func (a *attachments) walk(v jsondoc.Value, name string) {
	if kind, isRead := a.read[v]; isRead {
		// Guards do read the media in a call's arguments.
		if kind != transcript.ToolCall {
			a.contents = append(a.contents, mediaIn(v)...)
		}
		return
	}
	switch v.Kind() {
	case abi.Array:
		for item := range v.Items() {
			a.walk(item, name)
		}
	case abi.Object:
		for key, member := range v.Members() {
			a.walk(member, key.Str())
		}
	case abi.String:
		switch text := v.Str(); {
		case strings.HasSuffix(name, "data"), strings.HasPrefix(text, "data:"):
			a.contents = append(a.contents, emptied(v))
		case linkStart.MatchString(text):
			a.links = append(a.links, v)
		}
	default:
	}
}

func emptied(v jsondoc.Value) jsondoc.Replacement {
	return jsondoc.Replacement{Old: v, New: jsondoc.Quote("")}
}

// mediaIn empties the encoded media that guards skip as they read a value, such as a tool's screenshot.
func mediaIn(v jsondoc.Value) (edits []jsondoc.Replacement) {
	for item := range v.Items() {
		edits = append(edits, mediaIn(item)...)
	}
	for key, member := range v.Members() {
		isText := member.Kind() == abi.String && member.HasText()
		if isText && !jsondoc.Keys(nil).LeavesText(v, key, member) {
			edits = append(edits, emptied(member))
		}
		edits = append(edits, mediaIn(member)...)
	}
	return edits
}

// attachmentEdits empties a conversation's attachments, and masks their links.
func (p *pass) attachmentEdits(t *transcript.Transcript) ([]jsondoc.Replacement, error) {
	found := attachmentsOf(t)
	if found.links == nil {
		return found.contents, nil
	}
	var links [][]byte
	for _, link := range found.links {
		links = append(links, link.JSON())
	}
	masked, err := p.value(indexed(jsondoc.Array(links...)))
	if err != nil {
		return nil, err
	}
	edits := found.contents
	for i, link := range slices.Collect(masked.Items()) {
		edits = append(edits, jsondoc.Replacement{Old: found.links[i], New: link.JSON()})
	}
	return edits, nil
}
