// Package bundle compresses modules together. Each has a copy of Go's runtime, so three take little more room than two.
//
// A bundle is one Brotli stream, in which each module follows its length. A module is found by its digest.
package bundle

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
)

// The window of 16 MiB reaches from the last module back to the first.
var options = brotli.WriterOptions{Quality: brotli.BestCompression, LGWin: 24}

// Pack gives the same bytes for the same modules. The earlier a module stands, the sooner it is found.
func Pack(modules [][]byte) ([]byte, error) {
	var plain []byte
	for _, module := range modules {
		plain = binary.LittleEndian.AppendUint32(plain, uint32(len(module)))
		plain = append(plain, module...)
	}
	var packed bytes.Buffer
	w := brotli.NewWriterOptions(&packed, options)
	if _, err := w.Write(plain); err != nil {
		return nil, err
	}
	err := w.Close()
	return packed.Bytes(), err
}

// Find returns the module that has this SHA-256.
func Find(packed []byte, digest [sha256.Size]byte) ([]byte, error) {
	r := brotli.NewReader(bytes.NewReader(packed))
	for {
		module, err := next(r)
		if err != nil {
			return nil, fmt.Errorf("the bundle of built-in guards lacks module %.6x (%w); run go generate ./guards", digest, err)
		}
		if sha256.Sum256(module) == digest {
			return module, nil
		}
	}
}

func next(r io.Reader) ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	module := make([]byte, binary.LittleEndian.Uint32(length[:]))
	_, err := io.ReadFull(r, module)
	return module, err
}
