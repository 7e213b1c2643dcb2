package match

import "unicode/utf8"

// pieceStride is how many bytes FoldInto folds at a time. It bounds what is held without being paid for.
const pieceStride = 4 << 10

// FoldInto returns the size of Fold(s), and writes that to buf if it fits. The two may overlap.
// It keeps no more than would fit, however much folding lengthens s.
func FoldInto(buf []byte, s string, payer Payer) (size int, err error) {
	f := folding{src: s, out: []byte{}}
	var kept []byte
	for f.read < len(s) {
		if err := payer.Proceed(); err != nil {
			return 0, err
		}
		piece := f.nextPiece()
		size += len(piece)
		if size > len(buf) {
			continue
		}
		if size > cap(kept) {
			room := min(max(2*size, len(s)), len(buf))
			if err := payer.Hold(room - cap(kept)); err != nil {
				return 0, err
			}
			kept = append(make([]byte, 0, room), kept...)
		}
		kept = append(kept, piece...)
	}
	if size <= len(buf) {
		copy(buf, kept)
	}
	return size, nil
}

// nextPiece folds a little more and forgets the way back. The piece is valid until the next call.
func (f *folding) nextPiece() []byte {
	f.out, f.edits = f.out[:0], f.edits[:0]
	f.advance(min(f.read+pieceStride, len(f.src)))
	settled := f.read
	if f.read < len(f.src) {
		settled -= utf8.UTFMax // a mark may yet join the last character
	}
	if settled > f.copied {
		f.out, f.copied = append(f.out, f.src[f.copied:settled]...), settled
	}
	return f.out
}
