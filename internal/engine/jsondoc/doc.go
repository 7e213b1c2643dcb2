// Package jsondoc reads and edits JSON in place, so that what is not edited keeps its bytes.
//
// A [Value] is a place in parsed JSON. A [TextBuilder] writes values out as plain text and remembers where each
// byte came from. Given
//
//	{"to": "kim@example.org", "n": 1.50}
//
// the text is "to\tkim@example.org\nn\t1.50". [Text.Mask] turns the span 3 to 18 into a [Replacement] of that
// one string, and [Value.Replace] gives
//
//	{"to": "[EMAIL]", "n": 1.50}
package jsondoc
