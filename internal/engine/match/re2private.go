package match

import (
	"io"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	_ "unsafe" // for go:linkname

	"github.com/wasilibs/go-re2"
	"github.com/wasilibs/go-re2/experimental"
)

// go-re2 exports its options for sets only, so that every expression may grow to 128 MiB, and has no option against
// logging. Both are within reach of go:linkname, but only the version that was tested is known to look as declared here.
const (
	re2Module = "github.com/wasilibs/go-re2"
	testedRE2 = "v1.13.0"
)

//go:linkname compileWithOptions github.com/wasilibs/go-re2/internal.Compile
func compileWithOptions(expr string, opts experimental.CompileOptions) (*re2.Regexp, error)

// re2Console is the start of go-re2's WASI host, which is nil until the first use.
//
//go:linkname re2Console github.com/wasilibs/go-re2/internal.hostWASI
var re2Console *struct{ stdout, stderr io.Writer }

// hasTestedRE2 goes by the build's list of modules. A test binary has none, and there the name of a source file tells.
func hasTestedRE2(build *debug.BuildInfo, sourceFile string) bool {
	if build == nil || len(build.Deps) == 0 {
		return strings.Contains(sourceFile, re2Module+"@"+testedRE2+"/")
	}
	return slices.ContainsFunc(build.Deps, func(m *debug.Module) bool {
		return m.Path == re2Module && m.Version == testedRE2 && m.Replace == nil
	})
}

// reachRE2 reports whether go-re2's insides may be used. If so it stops RE2 from logging, for the whole process:
// it would print a line whenever its cache overflows, and the pattern when one is refused.
var reachRE2 = sync.OnceValue(func() bool {
	build, _ := debug.ReadBuildInfo()
	entry := reflect.ValueOf(re2.Compile).Pointer()
	sourceFile, _ := runtime.FuncForPC(entry).FileLine(entry)
	if !hasTestedRE2(build, sourceFile) {
		return false
	}
	re2.MustCompile("")
	// A build with go-re2's cgo or wazero tag has no such host.
	if re2Console != nil {
		re2Console.stdout, re2Console.stderr = io.Discard, io.Discard
	}
	return true
})

// compileRE2 bounds the expression's memory if it can.
func compileRE2(expr string, memory int) (*re2.Regexp, error) {
	if !reachRE2() {
		return re2.Compile(expr)
	}
	return compileWithOptions(expr, experimental.CompileOptions{MaxMem: memory})
}
