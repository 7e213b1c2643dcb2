// Package ratelimit blocks requests past a number within a window of time.
package ratelimit

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

const longestWindow = 49 * 24 * time.Hour

var pointers = map[string]string{
	"tenant":  "/context/tenant",
	"tool":    "/tool/name",
	"session": "/context/session_id",
	"run":     "/context/run_id",
}

// Setup reads the keys limit, window and per.
func Setup(config guard.Value) (guard.Func, error) {
	limit, written := config.Get("limit").Int(), config.Get("window").String()
	window, err := time.ParseDuration(written)
	if err != nil || window < time.Millisecond || window > longestWindow {
		return nil, errors.New(`"window" must be from "1ms" to "1176h", which is 49 days`)
	}
	per := config.Get("per").Strings()
	if per == nil {
		per = []string{"tenant", "tool"}
	}
	reason := "over the limit of " + strconv.Itoa(limit) + " in " + written
	return func(req guard.Request) guard.Verdict {
		if !guard.Take(key(req, per), limit, window) {
			return guard.Block(reason)
		}
		return guard.Pass
	}, nil
}

// key puts each part after its length, so that no tenant's name can reach into another's count.
func key(req guard.Request, per []string) string {
	var key strings.Builder
	for _, name := range per {
		var part string
		if v := req.At(pointers[name]); v.Kind() == guard.String {
			part = v.String()
		}
		if name == "tool" {
			// The model picks the spelling, and must not earn a new count with it.
			part = strings.ToLower(strings.TrimSpace(guard.Fold(part)))
		}
		key.WriteString(strconv.Itoa(len(part)) + ":" + part)
	}
	return key.String()
}
