package bundle

import (
	"crypto/sha256"
	"fmt"
)

// Sums are the SHA-256 of a module and of what it was built from. They are the file NAME.sum.
type Sums struct{ Source, Module [sha256.Size]byte }

const sumsFormat = "source %x\nmodule %x\n"

func (s Sums) String() string { return fmt.Sprintf(sumsFormat, s.Source, s.Module) }

// ParseSums reads what String wrote.
func ParseSums(text []byte) (s Sums, valid bool) {
	var source, module []byte
	_, err := fmt.Sscanf(string(text), sumsFormat, &source, &module)
	copy(s.Source[:], source)
	copy(s.Module[:], module)
	return s, err == nil
}
