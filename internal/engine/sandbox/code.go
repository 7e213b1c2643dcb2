package sandbox

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
)

// wazero's cache file is a header, some 20 MB of machine code, and a trailer with that code's checksum. It reads the
// header with a system call for each function, and the code into new memory. So an entry keeps the code in a file of
// its own, which can be mapped, and wazero gets a reader of ours that puts the three together again.
// wazero has no option for that, so the reader goes into a private field.

// testedWazero is the one version whose file and field are known to be as described.
const testedWazero = "github.com/tetratelabs/wazero@v1.12.0/"

var splitsCode = sync.OnceValue(func() bool {
	entry := reflect.ValueOf(wazero.NewCompilationCache).Pointer()
	sourceFile, _ := runtime.FuncForPC(entry).FileLine(entry)
	return strings.Contains(sourceFile, testedWazero)
})

// locateCode reads a header: "WAZEVO", the version after its length, the functions' offsets after their number,
// and the code's size.
func locateCode(file []byte) (start, size int) {
	const magic, count, word = len("WAZEVO"), 4, 8
	start = magic + 1 + int(file[magic])
	start += count + word*int(binary.LittleEndian.Uint32(file[start:]))
	return start + word, int(binary.LittleEndian.Uint64(file[start:]))
}

// splitCode moves the code out of the file that wazero has written into draft.
func splitCode(draft string) error {
	files := codeFiles(draft)
	if !splitsCode() || len(files) != 1 {
		return nil
	}
	whole, err := os.ReadFile(files[0])
	if err != nil {
		return err
	}
	start, size := locateCode(whole)
	return errors.Join(
		os.WriteFile(filepath.Join(draft, codeFile), whole[start:start+size], 0o600),
		os.WriteFile(files[0], slices.Concat(whole[:start], whole[start+size:]), 0o600),
	)
}

// fileCache is wazero's internal interface.
type fileCache interface {
	Get(key [sha256.Size]byte) (content io.ReadCloser, ok bool, err error)
	Add(key [sha256.Size]byte, content io.Reader) error
	Delete(key [sha256.Size]byte) error
}

// A splitCache is wazero's cache for an entry whose code lies apart.
type splitCache struct {
	fileCache
	codePath string
	mapped   bool
}

// rejoinCode lets cache read an entry that splitCode has been at.
func rejoinCode(cache wazero.CompilationCache, entry string, mapped bool) {
	codePath := filepath.Join(entry, codeFile)
	if _, err := os.Stat(codePath); err != nil || !splitsCode() {
		return
	}
	field := reflect.ValueOf(cache).Elem().FieldByName("fileCache")
	field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
	field.Set(reflect.ValueOf(splitCache{field.Interface().(fileCache), codePath, mapped}))
}

// Get implements fileCache.
func (c splitCache) Get(key [sha256.Size]byte) (io.ReadCloser, bool, error) {
	file, ok, err := c.fileCache.Get(key)
	if !ok || err != nil {
		return nil, false, err
	}
	defer file.Close()
	rest, err := io.ReadAll(file)
	if err != nil {
		return nil, false, err
	}
	start, _ := locateCode(rest)
	whole := io.MultiReader(bytes.NewReader(rest[:start]), codeReader(c), bytes.NewReader(rest[start:]))
	return io.NopCloser(whole), true, nil
}

// A codeReader gives all the code in one Read, as wazero asks for it.
type codeReader splitCache

func (r codeReader) Read(code []byte) (int, error) {
	f, err := os.Open(r.codePath)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	// Touching a mapping beyond its file's end would end the process.
	if info, err := f.Stat(); err != nil || info.Size() != int64(len(code)) {
		return 0, errDamaged
	}
	if r.mapped && mapCode(f, code) {
		return len(code), io.EOF
	}
	if _, err := io.ReadFull(f, code); err != nil {
		return 0, err
	}
	return len(code), io.EOF
}
