package jsondoc

import (
	"bytes"

	"github.com/guardrail/guardrail/abi"
)

// isPayload reports whether a member is encoded media, as in a data URL or an MCP image.
func isPayload(object, key, member Value) bool {
	if member.Kind() != abi.String {
		return false
	}
	if bytes.HasPrefix(member.JSON(), []byte(`"data:`)) {
		header, data, _ := bytes.Cut(member.Bytes(), []byte(";base64,"))
		return len(data) > 0 && len(header) < 100 && !bytes.HasPrefix(header, []byte("data:text")) &&
			isBase64(header[len("data:"):]) && isBase64(data)
	}
	// An object with duplicate keys could repeat this one, and finding its type is a walk over its members.
	if string(key.JSON()) != `"data"` || object.tree.next(object.index)-object.index > 64 {
		return false
	}
	switch object.Member("type").Str() {
	case "base64", "image", "audio":
		return isBase64(member.Bytes())
	}
	return false
}

func isBase64(s []byte) bool {
	for _, c := range s {
		if (c|0x20 < 'a' || c|0x20 > 'z') && (c < '/' || c > '9') && c != '+' && c != '=' {
			return false
		}
	}
	return true
}
