package pack

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// A document is a policy's file. It is edited as text, so that all but the pin stays byte for byte.
type document struct {
	encoding encoding.Encoding
	text     string
	values   map[string]any
	includes []policy.Include
}

func parseDocument(data []byte) (*document, error) {
	d := &document{encoding: encoding.Nop}
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		d.encoding = unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		d.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		d.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	text, err := d.encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	d.text = string(text)
	if d.values, err = textfile.TOML(text); err != nil {
		return nil, err
	}
	d.includes, err = policy.Includes(d.values)
	return d, err
}

// find returns the index of the item that includes a pack's folder, pinned or not, or -1.
func (d *document) find(folder string) int {
	return slices.IndexFunc(d.includes, func(item policy.Include) bool {
		return path.Clean(item.Pack) == folder || path.Clean(item.File) == path.Join(folder, policy.PackEntry)
	})
}

// with returns the file with pin in the place of the folder's item, or else last in "include".
func (d *document) with(pin policy.Include) ([]byte, error) {
	item := fmt.Sprintf("{ pack = %q, from = %q, digest = %q }", pin.Pack, pin.From, pin.Digest)
	list, found := findIncludeList(d.text)
	want := append(slices.Clone(d.includes), pin)
	var text string
	switch i := d.find(pin.Pack); {
	case d.values["include"] == nil:
		at := len(headerComment.FindString(d.text))
		text = d.text[:at] + d.lines("include = [\n  "+item+",\n]\n\n") + d.text[at:]
	case !found || len(list.items) != len(d.includes):
		return nil, errLayout
	case i >= 0:
		want = slices.Replace(slices.Clone(d.includes), i, i+1, pin)
		text = d.text[:list.items[i].start] + item + d.text[list.items[i].end:]
	default:
		text = d.appended(list, item)
	}
	data, err := d.encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, err
	}
	after, err := parseDocument(data)
	if err != nil || !slices.Equal(after.includes, want) {
		return nil, errLayout
	}
	return data, nil
}

var (
	errLayout = errors.New(`cannot edit "include" as it is written; make it include = [...] at the top of the file`)
	// A comment with no blank line after it belongs to what follows.
	headerComment = regexp.MustCompile(`^(?:[ \t]*#.*\n)+[ \t]*\r?\n`)
	includeKey    = regexp.MustCompile(`(?m)^[ \t]*(include|"{9})[ \t]*=[ \t]*\[`)
)

// lines gives text the file's line ends.
func (d *document) lines(text string) string {
	if strings.Contains(d.text, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// appended puts an item on a line of its own if the list's closing bracket has one.
func (d *document) appended(l list, item string) string {
	at := l.close
	lineStart := strings.LastIndexByte(d.text[:at], '\n') + 1
	switch {
	case strings.TrimSpace(d.text[lineStart:at]) == "":
		at = lineStart
		item = d.lines("  " + item + ",\n")
	case len(l.items) > 0:
		item = " " + item
	}
	text := d.text[:at] + item + d.text[at:]
	if l.lacksComma {
		end := l.items[len(l.items)-1].end
		text = text[:end] + "," + text[end:]
	}
	return text
}

// A list has the offsets of a TOML array's items and of its closing bracket.
type list struct {
	items []span
	close int
	// lacksComma is true if the last item has no comma after it.
	lacksComma bool
}

type span struct{ start, end int }

func findIncludeList(text string) (list, bool) {
	outline := textfile.TOMLOutline([]byte(text))
	for _, match := range includeKey.FindAllSubmatchIndex(outline, -1) {
		if strings.Trim(text[match[2]:match[3]], `"'`) == "include" {
			return scanList(outline, match[1])
		}
	}
	return list{}, false
}

// scanList reads an array from just after its opening bracket.
func scanList(outline []byte, start int) (l list, closed bool) {
	depth := 0
	for i := start; i < len(outline); i++ {
		c := outline[i]
		switch {
		case strings.IndexByte(" \t\r\n", c) >= 0:
			continue
		case depth == 0 && c == ']':
			l.close = i
			return l, true
		case depth == 0 && c == ',':
			l.lacksComma = false
			continue
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
		if !l.lacksComma {
			l.items = append(l.items, span{start: i})
			l.lacksComma = true
		}
		l.items[len(l.items)-1].end = i + 1
	}
	return l, false
}
