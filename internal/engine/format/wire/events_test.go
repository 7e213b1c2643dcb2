package wire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readEvents(r io.Reader, limit int) (all []string, err error) {
	for events := NewEventReader(r, limit); ; {
		data, err := events.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		if len(data) > 0 {
			all = append(all, string(data))
		}
	}
}

// plainEvents follows the standard step by step, with the whole stream at hand.
func plainEvents(stream string) (all []string) {
	var data []string
	stream = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\uFEFF"))
	for line := range strings.SplitSeq(stream+"\n\n", "\n") {
		if name, value, _ := strings.Cut(line, ":"); name == "data" {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if line == "" {
			if event := strings.Join(data, "\n"); event != "" {
				all = append(all, event)
			}
			data = nil
		}
	}
	return all
}

func FuzzEventReader(f *testing.F) {
	for _, seed := range []string{
		"data: a\n\n", "\uFEFFdata:a\r\ndata\r\ndata:  b\r\n\r\n", "data: a\r\rdata: b\r\r", ": note\nevent: x\nid\ndata: a\n\n\n\ndata: cut",
		"data: a\r\n\ndata: b\n\r\uFEFFdata: c\n\n", "Data: a\n\ndata : b\n\n", "\r\n", "data: a\r",
	} {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, stream []byte, cut uint8) {
		want, at := plainEvents(string(stream)), min(int(cut), len(stream))
		for _, r := range []io.Reader{
			iotest.DataErrReader(bytes.NewReader(stream)),
			iotest.OneByteReader(bytes.NewReader(stream)),
			io.MultiReader(bytes.NewReader(stream[:at]), bytes.NewReader(stream[at:])),
		} {
			if got, err := readEvents(r, len(stream)+2); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

func TestAnEventPastTheLimitIsRefused(t *testing.T) {
	for _, stream := range []string{"data: " + strings.Repeat("x", 100), strings.Repeat("data: x\n", 100)} {
		if _, err := readEvents(strings.NewReader(stream), 64); err == nil || !strings.Contains(err.Error(), "larger than 64") {
			t.Errorf("got %v", err)
		}
	}
}
