package tokenizer_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/guardrail/guardrail/internal/engine/model/tokenizer"
)

const (
	bertVocab = "[PAD]\n[UNK]\n[CLS]\n[SEP]\nhello\n,\nzo\n##e\n你\n好\nHello\n"

	bpeJSON = `{"normalizer":{"type":"NFC"},"pre_tokenizer":{"type":"ByteLevel","add_prefix_space":false,"trim_offsets":true},
		"post_processor":{"type":"RobertaProcessing","cls":["<s>",0],"sep":["</s>",1]},
		"added_tokens":[{"id":20,"content":"<mask>","lstrip":true},{"id":21,"content":"ba","single_word":true,"normalized":true}],
		"model":{"vocab":` + bpeVocab + `,"merges":["a b",["Ġ","ab"],"' s"]}}`
	bpeVocab = `{"<s>":0,"</s>":1,"a":2,"b":3,"Ġ":4,"ab":5,"Ġab":6,"'":7,"s":8,"'s":9,"Ã":10,"©":11}`
)

// charsmap replaces "X" with "ab".
func charsmap() string {
	units := make([]uint32, 256)
	units['X'] = 1<<10 | 1<<8 | 'X'
	units['X'^1] = 1 << 31
	data, _ := binary.Append(binary.LittleEndian.AppendUint32(nil, 4*256), binary.LittleEndian, units)
	return base64.StdEncoding.EncodeToString(append(data, "ab\x00"...))
}

var unigramJSON = `{"normalizer":{"type":"Sequence","normalizers":[{"type":"Strip","strip_left":true,"strip_right":true},
		{"type":"Precompiled","precompiled_charsmap":"` + charsmap() + `"},{"type":"Replace","pattern":{"Regex":"\\s+"},"content":" "}]},
	"pre_tokenizer":{"type":"Metaspace","replacement":"▁","prepend_scheme":"always"},
	"post_processor":{"type":"TemplateProcessing","single":[{"SpecialToken":{"id":"C"}},{"Sequence":{"id":"A"}},{"SpecialToken":{"id":"S"}}],
		"special_tokens":{"C":{"ids":[30]},"S":{"ids":[31]}}},
	"model":{"type":"Unigram","unk_id":0,"vocab":[["<unk>",0],["▁",-1],["a",-2],["b",-2],["▁a",-4],["ab",-3]]}}`

func folder(namesAndContents ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for pair := range slices.Chunk(namesAndContents, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return files
}

func TestTokensHaveTheirIDsAndTheBytesThatTheyCameFrom(t *testing.T) {
	uncased, bpe, unigram := folder("vocab.txt", bertVocab), folder("tokenizer.json", bpeJSON), folder("tokenizer.json", unigramJSON)
	cased := folder("vocab.txt", strings.ReplaceAll(bertVocab, "\n", "\r\n"), "tokenizer_config.json", `{"do_lower_case":false}`)
	for _, tc := range []struct {
		files      fstest.MapFS
		text, want string
	}{
		{uncased, "Héllo, Zoë[SEP]", "[2 4 5 6 7 3 3] Héllo|,|Zo|ë|[SEP]|"},
		{uncased, "你好zoq hel\u200blo\xff", "[2 8 9 1 4 3] 你|好|zoq|hel\u200blo|"},
		{uncased, " \n", "[2 3] "},
		{cased, "Hello hello Héllo", "[2 10 4 1 3] Hello|hello|Héllo|"},
		{bpe, "ab  ab's", "[0 5 4 6 9 1] ab| | ab|'s|"},
		{bpe, "e\u0301 <mask>", "[0 10 11 20 1] e\u0301|e\u0301| <mask>|"},
		{bpe, "ba bba", "[0 21 4 3 3 2 1] ba| |b|b|a|"},
		{folder("vocab.json", bpeVocab, "merges.txt", "#version: 0.2\na b\n"), "ab a", "[0 5 4 2 1] ab| |a|"},
		{unigram, " a\u3000\tX 你好b ", "[30 1 2 1 5 1 0 3 31] |a|\u3000\t|X| |你好|b|"},
	} {
		loaded, err := tokenizer.Load(tc.files)
		if err != nil {
			t.Fatal(err)
		}
		tokens, err := loaded.Encode(tc.text)
		got := fmt.Sprint(loaded.Frame(tokens)) + " "
		for _, token := range tokens {
			got += tc.text[token.Start:token.End] + "|"
		}
		if err != nil || got != tc.want {
			t.Errorf("%q: got %q, %v; want %q", tc.text, got, err, tc.want)
		}
	}
}

func TestWhatIsNotImplementedFailsTheLoadByName(t *testing.T) {
	changed := func(json, from, to string) fstest.MapFS {
		return folder("tokenizer.json", strings.Replace(json, from, to, 1))
	}
	for want, files := range map[string]fstest.MapFS{
		"no tokenizer.json":                     folder("spm.model", ""),
		"nor the vocabulary of a BertTokenizer": folder("vocab.txt", bertVocab, "tokenizer_config.json", `{"tokenizer_class":"BertJapaneseTokenizer"}`),
		"vocab.txt lacks the token [CLS]":       folder("vocab.txt", "a\n"),
		"tokenizer.json is damaged":             folder("tokenizer.json", bpeJSON[:200]),
		`normalizer: "type": "Nmt"`:             changed(bpeJSON, "NFC", "Nmt"),
		`pre_tokenizer: the option "novel"`:     changed(bpeJSON, "trim_offsets", "novel"),
		`model: "dropout"`:                      changed(bpeJSON, `"merges"`, `"dropout":0.1,"merges"`),
		`model: "byte_fallback"`:                changed(unigramJSON, `"unk_id"`, `"byte_fallback":true,"unk_id"`),
		"merge 1 names a piece":                 changed(bpeJSON, "a b", "b b"),
		"only together":                         changed(bpeJSON, "ByteLevel", "WhitespaceSplit"),
		`"unk_id" must be`:                      changed(unigramJSON, `"unk_id":0`, `"unk_id":6`),
		`\w in a pattern`:                       changed(unigramJSON, `\\s+`, `\\w`),
		`"precompiled_charsmap" is damaged`:     changed(unigramJSON, charsmap(), charsmap()[:40]),
		`"single" must hold the sequence once`:  changed(unigramJSON, `{"Sequence":{"id":"A"}},`, ""),
	} {
		if _, err := tokenizer.Load(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	const doubling = `{"type":"Replace","pattern":{"String":"a"},"content":"aaaa"},`
	loaded, err := tokenizer.Load(folder("tokenizer.json", strings.Replace(unigramJSON, `[{"type":"Strip"`, "["+strings.Repeat(doubling, 12)+`{"type":"Strip"`, 1)))
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{"aaaa": "grows too long", strings.Repeat("b", 5<<20): "too long for"} {
		if _, err := loaded.Encode(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzAnyFileGivesAFaultOrTokensInOrderWithinTheText(f *testing.F) {
	f.Add(bpeJSON, "ab  ab's e\u0301 <mask>")
	f.Add(unigramJSON, " aX\u3000你好\xff")
	f.Add(bertVocab, "Héllo, 你好İ[SEP]")
	f.Fuzz(func(t *testing.T, content, text string) {
		for _, name := range []string{"tokenizer.json", "vocab.txt"} {
			loaded, err := tokenizer.Load(folder(name, content))
			if err != nil {
				continue
			}
			tokens, _ := loaded.Encode(text)
			var last tokenizer.Token
			for _, token := range tokens {
				inOrder := last.Start <= token.Start && last.End <= token.End
				if !inOrder || token.Start > token.End || token.End > len(text) {
					t.Fatalf("%+v after %+v in %q", token, last, text)
				}
				last = token
			}
		}
	})
}
