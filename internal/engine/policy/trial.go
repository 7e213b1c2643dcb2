package policy

import (
	"cmp"

	"github.com/guardrail/guardrail/internal/engine/table"
)

const defaultCaptureSize = 256 << 20

// readTrial reads the keys of [server] that help with changing a policy. It opens neither file: a fault of
// the candidate must not keep the live policy from loading.
func (l *loader) readTrial(t *table.Table) {
	file := func(key string) string {
		name := t.String(key)
		if name != "" {
			return l.resolve(l.Files[0], name)
		}
		if t.Has(key) {
			t.Fail("%q must be the path of a file, absolute or from the policy's folder", key)
		}
		return ""
	}
	l.Server.Shadow, l.Server.Capture = file("shadow"), file("capture")
	l.Server.CaptureSize = int(cmp.Or(t.Size("capture_size"), defaultCaptureSize))
	if t.Has("capture_size") && !t.Has("capture") {
		t.Fail(`"capture_size" needs "capture", the file to write`)
	}
}
