package hook

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// eachLine reads a transcript of any length, which every agent keeps as JSON Lines. take reports whether it
// understands a line, and must not keep it.
func eachLine(path string, take func(line []byte) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(textfile.NewReader(f))
	lines.Buffer(make([]byte, 1<<20), maxInputBytes)
	ended := false
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		ended = advance > 0 && data[advance-1] == '\n'
		return advance, line, err
	})
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		// A last line without its end may still be being written.
		if len(line) > 0 && !take(line) && ended {
			return fmt.Errorf("%s: line %d is not a record that this version understands", path, number)
		}
	}
	return lines.Err()
}

// readThread has add read each record of a transcript.
func readThread(path string, add func(th *thread, record gjson.Result) bool) (*thread, error) {
	th := &thread{usage: map[string]transcript.Usage{}}
	return th, eachLine(path, func(line []byte) bool {
		record := gjson.ParseBytes(line)
		return record.IsObject() && bytes.HasSuffix(line, []byte("}")) && add(th, record)
	})
}

// add reports whether the content is sound.
func (th *thread) add(id, role string, record gjson.Result, content []byte) bool {
	parsed, err := jsondoc.Parse(content)
	if err == nil {
		th.messages = append(th.messages, message{id, role, strings.Clone(record.Get("timestamp").Str), withoutMedia(parsed)})
	}
	return err == nil
}

// readSubagents reads the transcripts at any depth of a folder that may not exist.
func readSubagents(dir, pattern string, read func(path string) (*thread, error)) (map[string]*thread, error) {
	threads := map[string]*thread{}
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if matches, _ := filepath.Match(pattern, d.Name()); matches {
			threads[d.Name()], err = read(path)
		}
		return err
	})
	if os.IsNotExist(err) && len(threads) == 0 {
		return threads, nil
	}
	return threads, err
}

// newSession takes the subagent that the event is from out of the others.
func newSession(main *thread, subagents map[string]*thread, current string) *session {
	s := &session{main: main, current: subagents[current]}
	for _, name := range slices.Sorted(maps.Keys(subagents)) {
		if name != current {
			s.others = append(s.others, subagents[name])
		}
	}
	return s
}

// textOf returns, as a JSON string, a string or the texts of a list of parts.
func textOf(content gjson.Result) []byte {
	if !content.IsArray() {
		return jsondoc.Quote(content.String())
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return jsondoc.Quote(strings.Join(texts, "\n"))
}

func callBlock(id, name string, input []byte) []byte {
	return jsondoc.Object{}.Text("type", "tool_use").Text("id", id).Text("name", name).Add("input", input).JSON()
}

func resultBlock(id string, content []byte, failed bool) []byte {
	block := jsondoc.Object{}.Text("type", "tool_result").Text("tool_use_id", id).Add("content", content)
	if failed {
		block = block.Add("is_error", []byte("true"))
	}
	return block.JSON()
}
