package tokenizer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// file is tokenizer.json. Its truncation, padding and decoder do not bear on the tokens of a whole text.
type file struct {
	Added      []addedToken `json:"added_tokens"`
	Normalizer *step        `json:"normalizer"`
	Splitter   *step        `json:"pre_tokenizer"`
	Framer     *step        `json:"post_processor"`
	Model      modelFile    `json:"model"`
}

// A step is a normalizer, a pre-tokenizer or a post-processor. Its type says which fields count.
type step struct {
	Type          string `json:"type"`
	Normalizers   []step `json:"normalizers"`
	Pretokenizers []step `json:"pretokenizers"`
	Processors    []step `json:"processors"`

	CleanText     *bool  `json:"clean_text"`
	HandleChinese *bool  `json:"handle_chinese_chars"`
	StripAccents  *bool  `json:"strip_accents"`
	Lowercase     *bool  `json:"lowercase"`
	StripLeft     bool   `json:"strip_left"`
	StripRight    bool   `json:"strip_right"`
	Charsmap      []byte `json:"precompiled_charsmap"`
	Content       string `json:"content"`
	Pattern       struct {
		Regex, String string
	} `json:"pattern"`

	AddPrefixSpace *bool  `json:"add_prefix_space"`
	UseRegex       *bool  `json:"use_regex"`
	Replacement    string `json:"replacement"`
	PrependScheme  string `json:"prepend_scheme"`
	Split          *bool  `json:"split"`

	Cls           []jsontext.Value          `json:"cls"`
	Sep           []jsontext.Value          `json:"sep"`
	Single        []map[string]templateItem `json:"single"`
	SpecialTokens map[string]struct {
		IDs []int32 `json:"ids"`
	} `json:"special_tokens"`

	Other options `json:",embed"`
}

type templateItem struct {
	ID     string `json:"id"`
	TypeID int    `json:"type_id"`
}

type modelFile struct {
	Type         string     `json:"type"`
	Vocab        vocabulary `json:"vocab"`
	Merges       []pair     `json:"merges"`
	UnkToken     string     `json:"unk_token"`
	UnkID        *int32     `json:"unk_id"`
	Prefix       *string    `json:"continuing_subword_prefix"`
	Suffix       string     `json:"end_of_word_suffix"`
	MaxWord      *int       `json:"max_input_chars_per_word"`
	Dropout      float64    `json:"dropout"`
	ByteFallback bool       `json:"byte_fallback"`
	IgnoreMerges bool       `json:"ignore_merges"`

	Other options `json:",embed"`
}

// options holds the members that no field takes.
type options map[string]jsontext.Value

// harmless options change no id of a single text, in the tokenizers that load.
var harmless = []string{"trim_offsets", "str_rep", "pair", "fuse_unk"}

func (o options) check() error {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(harmless, name) {
			return fmt.Errorf("the option %.40q is not supported", name)
		}
	}
	return nil
}

func unsupported(option string, value any) error {
	return fmt.Errorf("%q: %.60q is not supported", option, fmt.Sprint(value))
}

func valueOr[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

// flatten returns the steps of a sequence, in order.
func (s *step) flatten() (all []*step) {
	switch {
	case s == nil:
		return nil
	case s.Type != "Sequence":
		return []*step{s}
	}
	inner := slices.Concat(s.Normalizers, s.Pretokenizers, s.Processors)
	for i := range inner {
		all = append(all, inner[i].flatten()...)
	}
	return all
}

// A vocabulary is an object of ids, or for Unigram a list of pieces and scores.
type vocabulary struct {
	ids    map[string]int32
	scores []float64
	// longest is the most characters in a piece.
	longest int
}

func (v *vocabulary) add(piece string, id int32) error {
	if id < 0 || len(piece) > maxPiece {
		return errors.New("a piece of the vocabulary is too long, or has an id below 0")
	}
	if v.ids == nil {
		v.ids = map[string]int32{}
	}
	v.ids[piece] = id
	v.longest = max(v.longest, utf8.RuneCountInString(piece))
	return nil
}

func (v *vocabulary) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return v.readScored(d)
	}
	var ids map[string]int32
	if err := json.UnmarshalDecode(d, &ids); err != nil {
		return err
	}
	v.ids = make(map[string]int32, len(ids))
	for piece, id := range ids {
		if err := v.add(piece, id); err != nil {
			return err
		}
	}
	return nil
}

func (v *vocabulary) readScored(d *jsontext.Decoder) error {
	var list [][2]any
	if err := json.UnmarshalDecode(d, &list); err != nil {
		return err
	}
	v.ids = make(map[string]int32, len(list))
	for id, entry := range list {
		piece, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return fmt.Errorf("entry %d of the vocabulary is not a piece and its score", id)
		}
		if err := v.add(piece, int32(id)); err != nil {
			return err
		}
		v.scores = append(v.scores, score)
	}
	return nil
}

// A pair is a merge, written as a list of two or with a space between them.
type pair [2]string

func (p *pair) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return json.UnmarshalDecode(d, (*[2]string)(p))
	}
	var both string
	err := json.UnmarshalDecode(d, &both)
	p[0], p[1], _ = strings.Cut(both, " ")
	return err
}
