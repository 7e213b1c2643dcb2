// Package guard is the SDK for writing a guardrail guard in Go.
//
// A guard is a main package that registers a function:
//
//	func init() { guard.Register(Check) }
//	func main() {}
//
// Build it with the stock toolchain:
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o guard.wasm
//
// Package guardtest runs the same function natively, under plain go test.
package guard

// Func judges one request.
type Func func(Request) Verdict

// Setup reads a guard's config, once, when the policy loads. An error fails the load.
type Setup func(config Value) (Func, error)

// Register makes check the module's guard. Call it from init, because main never runs.
func Register(check Func) {
	RegisterSetup(func(Value) (Func, error) { return check, nil })
}

// RegisterSetup is Register for a guard that takes a config.
func RegisterSetup(setup Setup) { register(setup) }

// PerEntry declares that the guard judges each message or tool result alone. Call it from a Setup. The host then asks
// about one at a time and remembers the answer, so that a long conversation costs only what is new in it.
func PerEntry() { hostDetail("per_entry", "true") }

// Verdict is a guard's answer.
type Verdict struct {
	// Blocks refuses the request. Asks holds it until a person approves.
	Blocks, Asks bool
	// Reason reaches callers and logs, so name the kind and the place of a finding rather than quoting it.
	Reason string
}

// Pass lets the request go on to the next guard.
var Pass = Verdict{}

// Block refuses the request.
func Block(reason string) Verdict { return Verdict{Blocks: true, Reason: reason} }

// Ask holds the request until a person approves it.
func Ask(reason string) Verdict { return Verdict{Asks: true, Reason: reason} }

// Fail ends the call with an error, for a guard that cannot decide. It does not return.
func Fail(reason string) Verdict {
	hostFail(reason)
	panic("unreachable")
}

// Log adds a line to the record of this call. So does printing.
func Log(message string) { hostLog(message) }

// Detail attaches a fact to the verdict, such as a score. The value must be JSON.
func Detail(key, valueJSON string) { hostDetail(key, valueJSON) }
