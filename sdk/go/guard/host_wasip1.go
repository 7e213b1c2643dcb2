package guard

import (
	"unsafe"

	"github.com/guardrail/guardrail/abi"
)

var (
	registered Setup
	check      Func
)

func register(setup Setup) { registered = setup }

//go:wasmexport configure
func exportConfigure() int32 {
	if registered == nil {
		hostBlock("the module registered no guard; call guard.Register from init, not from main")
		return 1
	}
	var err error
	if check, err = registered(Value{"/config"}); err != nil {
		hostBlock(err.Error())
		return 1
	}
	return 0
}

//go:wasmexport check
func exportCheck() int32 {
	switch verdict := check(Request{}); {
	case verdict.Blocks:
		hostBlock(verdict.Reason)
	case verdict.Asks:
		hostAsk(verdict.Reason)
	}
	return 0
}

// A string parameter is passed as a pointer and a length.

//go:wasmimport guardrail_v1 size
//go:noescape
func importSize(path string) int32

//go:wasmimport guardrail_v1 read
//go:noescape
func importRead(path string, buf *byte, capacity int32) int32

//go:wasmimport guardrail_v1 kind
//go:noescape
func hostKind(path string) Kind

//go:wasmimport guardrail_v1 count
//go:noescape
func importCount(path string) int32

//go:wasmimport guardrail_v1 block
func hostBlock(reason string)

//go:wasmimport guardrail_v1 ask
func hostAsk(reason string)

//go:wasmimport guardrail_v1 fail
func hostFail(reason string)

//go:wasmimport guardrail_v1 log
func hostLog(message string)

//go:wasmimport guardrail_v1 detail
func hostDetail(key, value string)

//go:wasmimport guardrail_v1 span
func importSpan(start, end int32, label string)

//go:wasmimport guardrail_v1 compile
func hostCompile(source string, syntax abi.Syntax) int32

//go:wasmimport guardrail_v1 find
//go:noescape
func importFind(pattern int32, text *byte, length, skip int32, out *[2]int32, capacity int32) int32

//go:wasmimport guardrail_v1 fold
//go:noescape
func importFold(text string, buf *byte, capacity int32) int32

//go:wasmimport guardrail_counter_v1 take
func hostTake(key string, limit int32, windowMilliseconds uint32) bool

//go:wasmimport guardrail_model_v1 call
func hostModel(name, request string)

func hostCount(path string) int { return int(importCount(path)) }

func hostSpan(start, end int, label string) { importSpan(int32(start), int32(end), label) }

func hostRead(path string) string {
	size := importSize(path)
	if size <= 0 {
		return ""
	}
	buf := make([]byte, size)
	return unsafe.String(&buf[0], importRead(path, &buf[0], size))
}

func hostFind(pattern int32, text *string, skip int, out [][2]int32) int {
	data, length := (*byte)(nil), -1
	if text != nil {
		data, length = unsafe.StringData(*text), len(*text)
	}
	return int(importFind(pattern, data, int32(length), int32(skip), &out[0], int32(len(out))))
}

func hostFold(text string) string {
	for size := int32(len(text)); ; {
		buf := make([]byte, size)
		if size = importFold(text, &buf[0], size); int(size) <= len(buf) {
			return unsafe.String(&buf[0], size)
		}
	}
}
