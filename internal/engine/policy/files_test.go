package policy_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const wordsFromAFile = "[[input]]\nguard = 'keywords'\nconfig.words = 'lists/words.txt'"

func TestAListFileIsReadHoweverItWasSaved(t *testing.T) {
	const want = `{"words":["launch date","机密","#tag"]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("launch date\r\n机密\r\n#tag\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for form, text := range map[string]string{
		"plain":                 "launch date\n机密\n#tag\n",
		"no last line end":      "launch date\n机密\n#tag",
		"BOM and CRLF":          "\ufefflaunch date\r\n机密\r\n#tag\r\n",
		"CR":                    "launch date\r机密\r#tag\r",
		"UTF-16":                utf16,
		"blank lines and space": "\n  launch date\t\n\u3000\n\u200b\n机密\u00a0\n#tag\n\n",
		"comments":              "# Products\n#\nlaunch date\n机密\n#tag\n",
	} {
		p, err := load(wordsFromAFile, "lists/words.txt", text)
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		if got := string(p.Guards[0].Config); got != want {
			t.Errorf("%s: the config is %s", form, got)
		}
	}
}

func TestAListFileIsAmongTheFilesThatAReloadWatches(t *testing.T) {
	before, err := load(wordsFromAFile, "lists/words.txt", "moonquill")
	if err != nil || !slices.Contains(before.Files, "lists/words.txt") {
		t.Fatalf("got %v, %v", before, err)
	}
	after, err := load(wordsFromAFile, "lists/words.txt", "sunquill")
	if err != nil || after.Digest == before.Digest {
		t.Errorf("the digest did not change with the list (%v)", err)
	}
}

func TestAListFileThatCannotBeReadFailsTheLoad(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"words.txt", "moonquill", "lists/words.txt: file does not exist"},
		{"lists/words.txt", "moonquill\r\n\xbb\xfa\xc3\xdc", "lists/words.txt: line 2 is not UTF-8"},
		{"lists/words.txt", "\r\n", "lists/words.txt lists nothing"},
		{"lists/words.txt", "m\x00o\x00o\x00n\x00", "lists/words.txt: line 1 is not UTF-8"},
	} {
		if _, err := load(wordsFromAFile, c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
