package document

import "strconv"

// entriesJSON renders /context/entries.
func (r *Request) entriesJSON() []byte {
	out := []byte{'['}
	// Agents reuse call ids, so a result answers the earliest open call with its id in the latest turn that has one.
	open := map[string][]int{}
	for i, p := range r.parts {
		if i > 0 {
			out = append(out, ',')
		}
		out = AppendQuote(append(out, `{"type":`...), p.kind)
		out = AppendQuote(append(out, `,"role":`...), r.roles[p.message])
		out = strconv.AppendInt(append(out, `,"message":`...), int64(p.message), 10)
		switch p.kind {
		case typeToolCall:
			waiting := open[p.tool.id]
			if len(waiting) > 0 && r.parts[waiting[0]].message != p.message {
				waiting = nil
			}
			open[p.tool.id] = append(waiting, i)
			out = appendCall(out, p)
		case typeToolResult:
			tool := *p.tool
			if waiting := open[tool.id]; len(waiting) > 0 {
				open[tool.id], tool.name = waiting[1:], r.parts[waiting[0]].tool.name
				out = strconv.AppendInt(append(out, `,"call":`...), int64(waiting[0]), 10)
			}
			out = appendText(appendResult(out, tool), p)
		default:
			out = appendText(out, p)
		}
		out = append(out, '}')
	}
	return append(out, ']')
}

func appendIdentity(out []byte, tool toolPart) []byte {
	out = AppendQuote(append(out, `,"id":`...), tool.id)
	return AppendQuote(append(out, `,"name":`...), tool.name)
}

func appendCall(out []byte, p part) []byte {
	var arguments Value
	if len(p.values) > 0 {
		arguments = decodeArguments(p.values[0])
	}
	return append(append(appendIdentity(out, *p.tool), `,"arguments":`...), argumentsJSON(arguments)...)
}

func appendResult(out []byte, tool toolPart) []byte {
	out = appendIdentity(out, tool)
	if tool.isError {
		out = append(out, `,"is_error":true`...)
	}
	if tool.result.isSet() {
		out = append(append(out, `,"result":`...), tool.result.JSON()...)
	}
	return out
}

func appendText(out []byte, p part) []byte {
	var b textBuilder
	b.part(p)
	return AppendQuote(append(out, `,"text":`...), string(b.buf))
}
