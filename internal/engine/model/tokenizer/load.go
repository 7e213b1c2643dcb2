package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/guardrail/guardrail/internal/engine/model/folder"
)

// Files names those of a model's files that Load may read.
var Files = []string{mainFile, settingsFile, "vocab.txt", "vocab.json", "merges.txt", "added_tokens.json"}

const (
	mainFile     = "tokenizer.json"
	settingsFile = "tokenizer_config.json"
	maxSteps     = 16
)

// Load reads a model's tokenizer.json, or else its vocab.txt (BERT) or vocab.json and merges.txt (RoBERTa).
func Load(files fs.FS) (*Tokenizer, error) {
	var s settings
	if err := folder.OptionalJSON(files, settingsFile, &s); err != nil {
		return nil, err
	}
	f, name := &file{}, mainFile
	err := folder.JSON(files, mainFile, f)
	if errors.Is(err, fs.ErrNotExist) {
		f, name, err = readOlder(files, s)
	}
	if err != nil {
		return nil, err
	}
	if s.SplitSpecial {
		return nil, fmt.Errorf("%s: %w", settingsFile, unsupported("split_special_tokens", true))
	}
	s.override(f)
	t, err := f.build()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func (f *file) build() (*Tokenizer, error) {
	t := &Tokenizer{}
	var err error
	if t.model, err = f.buildModel(); err != nil {
		return nil, fmt.Errorf("model: %w", err)
	}
	for _, part := range []struct {
		name  string
		steps *step
		add   func(*step) error
	}{
		{"normalizer", f.Normalizer, t.addNormalizer},
		{"pre_tokenizer", f.Splitter, t.addSplitter},
		{"post_processor", f.Framer, t.addFrame},
	} {
		if err := addSteps(part.steps.flatten(), part.add); err != nil {
			return nil, fmt.Errorf("%s: %w", part.name, err)
		}
	}
	for _, token := range f.Added {
		if err := t.addToken(token); err != nil {
			return nil, fmt.Errorf("added_tokens: %w", err)
		}
	}
	ids := slices.AppendSeq(slices.Concat(t.before, t.after), maps.Values(f.Model.Vocab.ids))
	t.lowest, t.highest = slices.Min(ids), slices.Max(ids)
	return t, nil
}

func addSteps(steps []*step, add func(*step) error) error {
	if len(steps) > maxSteps {
		return fmt.Errorf("it has more than %d steps", maxSteps)
	}
	for _, s := range steps {
		if err := cmp.Or(add(s), s.Other.check()); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) buildModel() (model, error) {
	m := &f.Model
	if len(m.Vocab.ids) == 0 {
		return nil, errors.New("it has no vocabulary")
	}
	if m.ByteFallback {
		return nil, unsupported("byte_fallback", true)
	}
	if err := m.Other.check(); err != nil {
		return nil, err
	}
	kind := m.kind()
	byBytes := slices.ContainsFunc(f.Splitter.flatten(), func(s *step) bool { return s.Type == "ByteLevel" })
	if byBytes != (kind == "BPE") {
		return nil, errors.New("BPE and the ByteLevel pre_tokenizer are supported only together")
	}
	switch kind {
	case "WordPiece":
		return m.wordPiece()
	case "Unigram":
		return m.unigram()
	case "BPE":
		return m.bpe()
	}
	return nil, unsupported("type", kind)
}

// kind goes by the model's shape in older files, which name no type.
func (m *modelFile) kind() string {
	switch {
	case m.Type != "":
		return m.Type
	case m.Vocab.scores != nil:
		return "Unigram"
	case m.Merges != nil:
		return "BPE"
	}
	return "WordPiece"
}

func (t *Tokenizer) addNormalizer(s *step) error {
	more, err := s.normalizers()
	t.normalizers = append(t.normalizers, more...)
	return err
}

func (t *Tokenizer) addSplitter(s *step) error {
	split, err := s.splitter()
	t.splitters = append(t.splitters, split)
	return err
}

func (t *Tokenizer) addFrame(s *step) error {
	switch s.Type {
	case "ByteLevel":
		return nil
	case "TemplateProcessing":
		return t.addTemplate(s)
	case "BertProcessing", "RobertaProcessing":
		var cls, sep int32
		if len(s.Cls) != 2 || len(s.Sep) != 2 {
			return errors.New(`"cls" and "sep" must each be a token and its id`)
		}
		err := cmp.Or(json.Unmarshal(s.Cls[1], &cls), json.Unmarshal(s.Sep[1], &sep))
		t.before, t.after = slices.Insert(t.before, 0, cls), append(t.after, sep)
		return err
	}
	return unsupported("type", s.Type)
}

func (t *Tokenizer) addTemplate(s *step) error {
	sides := [][]int32{nil}
	for _, item := range s.Single {
		special, isSpecial := item["SpecialToken"]
		if typeID := cmp.Or(special.TypeID, item["Sequence"].TypeID); typeID != 0 {
			return unsupported("type_id", typeID)
		}
		if !isSpecial {
			sides = append(sides, nil)
			continue
		}
		ids := s.SpecialTokens[special.ID].IDs
		last := len(sides) - 1
		sides[last] = append(sides[last], ids...)
		if len(ids) == 0 || len(sides[last]) > maxSteps {
			return fmt.Errorf("the special token %.40q has no id, or too many", special.ID)
		}
	}
	if len(sides) != 2 {
		return errors.New(`"single" must hold the sequence once`)
	}
	t.before, t.after = slices.Concat(sides[0], t.before), slices.Concat(t.after, sides[1])
	return nil
}

func (t *Tokenizer) addToken(token addedToken) error {
	if token.ID < 0 || len(token.Content) > maxPiece {
		return errors.New("a token is too long, or has an id below 0")
	}
	spelling := newText(token.Content)
	if !token.Normalized {
		t.raw.add(spelling, token)
		return nil
	}
	spelling, err := t.normalize(spelling)
	t.normalized.add(spelling, token)
	return err
}
