package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// eachLine calls f with each line that is not blank, until r ends.
// A line that is too long is reported as soon as that is known, and the rest of it is skipped.
func eachLine(r io.Reader, f func(line []byte, err error)) {
	reader := bufio.NewReaderSize(r, 64<<10)
	var line []byte
	skipping := false
	for {
		piece, err := reader.ReadSlice('\n')
		if !skipping {
			line = append(line, piece...)
		}
		if len(line) > maxMessage {
			f(nil, errTooLarge)
			line, skipping = nil, true
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(line) > 0 {
			f(line, nil)
		}
		line, skipping = nil, false
		if err != nil {
			return
		}
	}
}
