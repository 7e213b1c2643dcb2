package transcript

import (
	"maps"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// Vocabulary is what a format teaches a Reader.
type Vocabulary struct {
	// Message reads a message that has a role.
	Message func(r *Reader, message *Object)
	// Blocks reads the parts of a message's content, and items, by their type.
	Blocks map[string]Block
	// Unknown, if set, gives a type that Blocks lacks a reader by its name, or returns the zero Block.
	Unknown func(blockType string) Block
	// Opaque names the members whose strings are not text: ids, signatures, encrypted content and the like.
	Opaque jsondoc.Keys
}

// Block reads one type of block.
type Block struct {
	// Read takes the members that it knows. It reports false for data that only has the block's type, which is read whole.
	Read func(r *Reader, block *Object) bool
	// Author wrote the block if it stands alone, as an item. The default is User.
	Author Author
}

// Join returns a vocabulary that knows all of these, since gateways put one format's blocks in another's messages.
// For a type that several know, each is tried in turn.
func Join(all ...Vocabulary) *Vocabulary {
	joined := &Vocabulary{Blocks: map[string]Block{}, Opaque: jsondoc.Keys{}}
	for _, v := range all {
		if v.Message != nil {
			joined.Message = v.Message
		}
		for name, block := range v.Blocks {
			joined.Blocks[name] = either(joined.Blocks[name], block)
		}
		maps.Copy(joined.Opaque, v.Opaque)
	}
	joined.Unknown = func(blockType string) (found Block) {
		for _, v := range all {
			if v.Unknown != nil && found.Read == nil {
				found = v.Unknown(blockType)
			}
		}
		return found
	}
	return joined
}

func either(first, second Block) Block {
	if first.Read == nil {
		return second
	}
	second.Read = orElse(first.Read, second.Read)
	return second
}

func orElse(first, second func(*Reader, *Object) bool) func(*Reader, *Object) bool {
	return func(r *Reader, block *Object) bool { return first(r, block) || second(r, block) }
}

// KeysOf returns a set of member names.
func KeysOf(names ...string) jsondoc.Keys {
	keys := jsondoc.Keys{}
	for _, name := range names {
		keys[name] = true
	}
	return keys
}

func (v *Vocabulary) block(blockType string) Block {
	if block, ok := v.Blocks[blockType]; ok {
		return block
	}
	return v.Unknown(blockType)
}

// Read makes a transcript of a body, which read hands to the Reader piece by piece.
func (v *Vocabulary) Read(body jsondoc.Value, read func(*Reader, jsondoc.Value)) (*Transcript, error) {
	r := v.NewReader()
	r.t.Body, r.t.read = body, read
	read(r, body)
	return r.Done()
}

// ReadAfter is Read for a body that continues the messages that were kept from earlier turns, which may have a gap.
func (v *Vocabulary) ReadAfter(body, earlier jsondoc.Value, gap Gap, read func(*Reader, jsondoc.Value)) (*Transcript, error) {
	return v.Read(body, func(r *Reader, body jsondoc.Value) {
		r.readEarlier(earlier)
		r.Lacks(gap)
		read(r, body)
	})
}

// Speech reads a block whose words are under one of these keys.
func Speech(field Field, keys ...string) Block {
	return Block{Read: func(r *Reader, block *Object) bool {
		words := block.TakeFirst(keys...)
		if field == ContentField {
			r.Text(words)
		} else {
			r.ContentAs(field, block.Peek("signature"), words)
		}
		return words.IsSet()
	}}
}

// Media reads a block whose picture, sound or file is under one of these keys. No guard reads that, only its name and captions.
func Media(carriers ...string) Block {
	return Block{Read: func(r *Reader, block *Object) bool {
		carrier := block.TakeFirst(carriers...)
		if !carrier.IsSet() {
			return false
		}
		block.Skip(carriers...)
		r.Text(block.Take("text"))
		r.Other(carrier.Member("filename"))
		return true
	}}
}

// Encrypted reads a block that is encrypted, apart from any stray text.
var Encrypted = Block{Author: Assistant, Read: func(_ *Reader, block *Object) bool {
	block.Skip("data")
	return true
}}
