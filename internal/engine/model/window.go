package model

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A window is a byte range of a text.
type window struct{ start, end int }

func (w window) of(text string) string { return text[w.start:w.end] }

func overlap(size int) int { return min(size/4, 512) }

// windows covers the text with ranges of at most size bytes, so that any run of overlap(size) bytes
// lies whole in one of them. It cuts between words where it can, and leaves out ranges that are blank.
func windows(text string, size int) (all []window) {
	slack := overlap(size) / 4
	for start := 0; start < len(text); {
		end := len(text)
		if end-start > size {
			end = cutBefore(text, start+size, slack)
		}
		if !blank(text[start:end]) {
			all = append(all, window{start, end})
		}
		if end == len(text) {
			break
		}
		start = cutBefore(text, end-overlap(size), slack)
	}
	return all
}

// cutBefore returns the start of a word within slack bytes before i, or else of the character at i.
func cutBefore(text string, i, slack int) int {
	if space := strings.LastIndexAny(text[i-slack:i], " \t\n"); space >= 0 {
		return i - slack + space + 1
	}
	for back := 0; back < utf8.UTFMax-1 && !utf8.RuneStart(text[i]); back++ {
		i--
	}
	return i
}

// sentences cuts the text at line ends and after closing punctuation, and long sentences into windows.
// An embedding is an average, in which one sentence among many would vanish.
func sentences(text string, split func(string) []window, limit int) (all []window, ok bool) {
	start := 0
	for i, r := range text {
		end := i + utf8.RuneLen(r)
		if r == utf8.RuneError {
			_, n := utf8.DecodeRuneInString(text[i:])
			end = i + n
		}
		spaced := end < len(text) && text[end] == ' '
		if end < len(text) && !strings.ContainsRune("\n。？！", r) && (!spaced || !strings.ContainsRune(".?!", r)) {
			continue
		}
		start = end - len(strings.TrimLeftFunc(text[start:end], unicode.IsSpace))
		for _, w := range split(strings.TrimRightFunc(text[start:end], unicode.IsSpace)) {
			all = append(all, window{start + w.start, start + w.end})
		}
		if start = end; len(all) > limit {
			return nil, false
		}
	}
	return all, true
}

// shorten keeps both ends of a text that is background to the one being judged.
func shorten(text string, size int) string {
	const gap = "\n[…]\n"
	if len(text) <= size {
		return text
	}
	half := max(0, size-len(gap)) / 2
	return strings.ToValidUTF8(text[:half], "") + gap + strings.ToValidUTF8(text[len(text)-half:], "")
}
