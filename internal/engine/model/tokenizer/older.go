package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guardrail/guardrail/internal/engine/model/folder"
)

// settings is tokenizer_config.json.
type settings struct {
	Class          string               `json:"tokenizer_class"`
	Lowercase      *bool                `json:"do_lower_case"`
	StripAccents   *bool                `json:"strip_accents"`
	HandleChinese  *bool                `json:"tokenize_chinese_chars"`
	AddPrefixSpace *bool                `json:"add_prefix_space"`
	SplitSpecial   bool                 `json:"split_special_tokens"`
	Added          map[int32]addedToken `json:"added_tokens_decoder"`
}

// override lets the settings win over tokenizer.json, as the reference does.
func (s settings) override(f *file) {
	if n := f.Normalizer; n != nil && n.Type == "BertNormalizer" && s.Class != "PreTrainedTokenizerFast" {
		n.Lowercase = cmp.Or(s.Lowercase, n.Lowercase)
		n.StripAccents = cmp.Or(s.StripAccents, n.StripAccents)
		n.HandleChinese = cmp.Or(s.HandleChinese, n.HandleChinese)
	}
	if p := f.Splitter; p != nil && p.Type == "ByteLevel" {
		p.AddPrefixSpace = cmp.Or(s.AddPrefixSpace, p.AddPrefixSpace)
	}
}

// readOlder makes what tokenizer.json would hold from the files that came before it, and names the chief of them.
func readOlder(files fs.FS, s settings) (f *file, name string, err error) {
	class := strings.TrimSuffix(s.Class, "Fast")
	switch {
	case folder.Has(files, "vocab.txt") && (class == "" || class == "BertTokenizer"):
		name = "vocab.txt"
		f, err = readBert(files)
	case folder.Has(files, "vocab.json") && (class == "" || class == "RobertaTokenizer"):
		name = "vocab.json"
		f, err = readRoberta(files)
	default:
		err = errors.New("it has no tokenizer.json, nor the vocabulary of a BertTokenizer or RobertaTokenizer; " +
			"save its fast tokenizer with save_pretrained")
	}
	if err != nil {
		return nil, "", err
	}
	var added map[string]int32
	if err := folder.OptionalJSON(files, "added_tokens.json", &added); err != nil {
		return nil, "", err
	}
	for content, id := range added {
		if _, described := s.Added[id]; !described {
			f.Added = append(f.Added, addedToken{ID: id, Content: content, Normalized: true})
		}
	}
	for id, token := range s.Added {
		token.ID = id
		f.Added = append(f.Added, token)
	}
	return f, name, nil
}

func readBert(files fs.FS) (*file, error) {
	data, err := folder.Read(files, "vocab.txt")
	if err != nil {
		return nil, err
	}
	f := &file{
		Normalizer: &step{Type: "BertNormalizer"},
		Splitter:   &step{Type: "BertPreTokenizer"},
		Model:      modelFile{Type: "WordPiece", UnkToken: "[UNK]"},
	}
	id := int32(0)
	for line := range strings.Lines(string(data)) {
		if err := f.Model.Vocab.add(strings.TrimRight(line, "\r\n"), id); err != nil {
			return nil, fmt.Errorf("vocab.txt: %w", err)
		}
		id++
	}
	return f, f.addSpecials("vocab.txt", "[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]")
}

func readRoberta(files fs.FS) (*file, error) {
	f := &file{Splitter: &step{Type: "ByteLevel", AddPrefixSpace: new(false)}, Model: modelFile{Type: "BPE"}}
	if err := folder.JSON(files, "vocab.json", &f.Model.Vocab); err != nil {
		return nil, err
	}
	merges, err := folder.Read(files, "merges.txt")
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(merges)) {
		left, right, isPair := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if isPair && left != "#version:" {
			f.Model.Merges = append(f.Model.Merges, pair{left, right})
		}
	}
	return f, f.addSpecials("vocab.json", "<s>", "</s>", "<unk>", "<pad>", "<mask>")
}

// addSpecials frames a sequence with cls and sep, and makes added tokens of all.
func (f *file) addSpecials(name, cls, sep string, others ...string) error {
	ids := f.Model.Vocab.ids
	for i, content := range append([]string{cls, sep}, others...) {
		id, found := ids[content]
		if found {
			f.Added = append(f.Added, addedToken{ID: id, Content: content, Lstrip: content == "<mask>"})
		} else if i < 2 {
			return fmt.Errorf("%s lacks the token %s", name, content)
		}
	}
	withID := func(content string) []jsontext.Value {
		return []jsontext.Value{nil, strconv.AppendInt(nil, int64(ids[content]), 10)}
	}
	f.Framer = &step{Type: "BertProcessing", Cls: withID(cls), Sep: withID(sep)}
	return nil
}
