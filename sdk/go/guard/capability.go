package guard

import (
	"math"
	"time"
)

// Take counts one event under key and reports true, unless limit events already lie within the
// window, which is at most 49 days. The host takes the event back if the request does not pass.
// The policy must say grant = ["counter"].
func Take(key string, limit int, window time.Duration) bool {
	if window < time.Millisecond || window.Milliseconds() > math.MaxUint32 {
		Fail("a counter's window must be from 1 ms to 49 days")
	}
	return hostTake(key, int32(max(-1, min(limit, math.MaxInt32))), uint32(window.Milliseconds()))
}

// Model puts a JSON request to one of the policy's models, and returns the reply, which is valid
// until the next call. A failure ends the check with an error. The policy must say grant = ["model:NAME"].
func Model(name, requestJSON string) Value {
	hostModel(name, requestJSON)
	return Value{"/reply"}
}
