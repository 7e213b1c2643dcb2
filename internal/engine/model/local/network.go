package local

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"weak"

	"github.com/guardrail/guardrail/internal/engine/model/encoder"
	"github.com/guardrail/guardrail/internal/engine/model/tokenizer"
)

// A network is the costly part of a model, which all that name the same files share.
type network struct {
	encoder   *encoder.Model
	tokenizer *tokenizer.Tokenizer
	info      encoder.Info
}

// networks holds those that some policy still uses. A reload finds the old version's weights here,
// and the collector frees them with their last user.
var networks = struct {
	sync.Mutex
	byStamp map[string]weak.Pointer[network]
}{byStamp: map[string]weak.Pointer[network]{}}

func loadNetwork(at place, bf16 bool) (*network, error) {
	stamp, err := at.stamp()
	if err != nil {
		return nil, err
	}
	stamp += fmt.Sprint(bf16)
	networks.Lock()
	defer networks.Unlock()
	if n := networks.byStamp[stamp].Value(); n != nil {
		return n, nil
	}
	n, err := readNetwork(at.files, bf16)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(networks.byStamp, func(_ string, p weak.Pointer[network]) bool { return p.Value() == nil })
	networks.byStamp[stamp] = weak.Make(n)
	return n, nil
}

func readNetwork(files fs.FS, bf16 bool) (*network, error) {
	n := &network{}
	var weightsErr, tokenizerErr error
	var reading sync.WaitGroup
	reading.Go(func() { n.tokenizer, tokenizerErr = tokenizer.Load(files) })
	n.encoder, weightsErr = encoder.Load(files, encoder.Options{BF16: bf16})
	reading.Wait()
	if err := cmp.Or(weightsErr, tokenizerErr); err != nil {
		return nil, err
	}
	n.info = n.encoder.Info()
	if lowest, highest := n.tokenizer.IDs(); lowest < 0 || int(highest) >= n.info.Vocabulary {
		return nil, fmt.Errorf("its tokenizer has the ids %d to %d, but its weights know %d tokens", lowest, highest, n.info.Vocabulary)
	}
	return n, nil
}

// stamp changes whenever a file of the network does.
func (p place) stamp() (string, error) {
	h := sha256.New()
	fmt.Fprintln(h, p.folder)
	for _, name := range slices.Concat(encoderFiles, tokenizer.Files) {
		if err := p.stampFile(h, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return string(h.Sum(nil)), nil
}

func (p place) stampFile(w io.Writer, name string) error {
	info, err := fs.Stat(p.files, name)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", name)
	}
	fmt.Fprintln(w, name, info.Size(), info.ModTime().UnixNano())
	if p.folder != "" {
		return nil
	}
	// An embedded file has no time or place to tell it from another.
	f, err := p.files.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(w, f)
	return err
}
