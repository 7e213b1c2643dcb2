package transcript

import "github.com/guardrail/guardrail/internal/engine/jsondoc"

// Reply is what a model answered.
type Reply struct {
	Body    jsondoc.Value
	Choices []Choice
	// Other holds the text beside the choices, read with the Opaque keys.
	Other  []jsondoc.Value
	Opaque jsondoc.Keys
	// Blanks empty the copies of the text that are not checked.
	Blanks []jsondoc.Replacement
	// Usage is nil if the upstream gave no count.
	Usage *Usage
}

// Choice is one of a reply's alternatives. Most replies have one.
type Choice struct {
	*Transcript
	// Echoes empty what repeats or points into the text. They apply once that was changed.
	Echoes []jsondoc.Replacement
	// Sound is true if the choice has audio, which cannot be masked.
	Sound bool
}

// Usage counts tokens. Input leaves out those that the provider counts apart as cached.
type Usage struct {
	InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int64
}
