//go:build !wasip1

package guard

import (
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/sdk/go/internal/standin"
)

// Only a module has a host that calls what is registered.
func register(Setup) {}

func hostRead(path string) string           { return standin.Current().Read(path) }
func hostKind(path string) Kind             { return standin.Current().Kind(path) }
func hostCount(path string) int             { return standin.Current().Count(path) }
func hostFail(reason string)                { standin.Current().Fail(reason) }
func hostLog(message string)                { standin.Current().Log(message) }
func hostDetail(key, value string)          { standin.Current().Detail(key, value) }
func hostSpan(start, end int, label string) { standin.Current().Span(start, end, label) }
func hostFold(text string) string           { return standin.Current().Fold(text) }
func hostModel(name, request string)        { standin.Current().Model(name, request) }

func hostCompile(source string, syntax abi.Syntax) int32 { return standin.Declare(source, syntax) }

func hostFind(pattern int32, text *string, skip int, out [][2]int32) int {
	return standin.Current().Find(pattern, text, skip, out)
}

func hostTake(key string, limit int32, windowMilliseconds uint32) bool {
	return standin.Current().Take(key, int(limit), time.Duration(windowMilliseconds)*time.Millisecond)
}
