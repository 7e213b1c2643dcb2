package jsonschema

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// An explainer words a failure from the schema's side. The validator's own messages quote the value.
type explainer struct {
	value any
	names map[string]bool
}

// A fault is one place that does not fit.
type fault struct {
	at []string
	// Either types lists those that would fit, or rule says what else is wrong.
	types []string
	got   string
	rule  string
}

func (e explainer) reason(failure *validator.ValidationError, place string) string {
	f := e.first(failure)
	if len(f.at) > 0 {
		place = e.pointer(f.at) + " in " + place
	}
	if f.types != nil {
		return place + " must be " + strings.Join(f.types, " or ") + ", not " + f.got
	}
	return place + " " + f.rule
}

// first picks one fault, and always the same, although the validator visits members in any order.
func (e explainer) first(failure *validator.ValidationError) fault {
	alternatives := false
	switch k := failure.ErrorKind.(type) {
	case *kind.Type:
		return fault{at: failure.InstanceLocation, types: k.Want, got: k.Got}
	case *kind.AnyOf, *kind.OneOf:
		alternatives = true
	case *kind.Schema, *kind.Group, *kind.AllOf, *kind.Reference:
	default:
		return fault{at: failure.InstanceLocation, rule: rule(k)}
	}
	if len(failure.Causes) == 0 {
		return fault{at: failure.InstanceLocation, rule: rule(failure.ErrorKind)}
	}
	best := e.first(failure.Causes[0])
	for _, cause := range failure.Causes[1:] {
		f := e.first(cause)
		switch {
		case !alternatives:
			if cmp.Or(slices.CompareFunc(f.at, best.at, compareSteps), strings.Compare(f.rule, best.rule)) < 0 {
				best = f
			}
		case f.types != nil && best.types != nil && slices.Equal(f.at, best.at):
			best.types = slices.Compact(slices.Concat(best.types, f.types))
		case len(f.at) > len(best.at), len(f.at) == len(best.at) && best.types != nil: // the alternative that came closest
			best = f
		}
	}
	return best
}

// compareSteps puts item 2 before item 10.
func compareSteps(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// pointer writes a JSON Pointer, with * for each key that the schema does not name.
func (e explainer) pointer(steps []string) string {
	var b strings.Builder
	value := e.value
	for _, step := range steps {
		if items, ok := value.([]any); ok {
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
				value = items[i]
				b.WriteString("/" + step)
				continue
			}
		}
		members, _ := value.(map[string]any)
		if value = members[step]; !e.names[step] {
			step = "*"
		}
		b.WriteString("/" + strings.ReplaceAll(strings.ReplaceAll(step, "~", "~0"), "/", "~1"))
	}
	return b.String()
}

func rule(failure validator.ErrorKind) string {
	switch k := failure.(type) {
	case *kind.Required:
		return lacks(k.Missing)
	case *kind.DependentRequired:
		return lacks(k.Missing)
	case *kind.Dependency:
		return lacks(k.Missing)
	case *kind.AdditionalProperties, *kind.PropertyNames:
		return "has a key that the schema does not allow"
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.Enum:
		return "must be one of the values in the schema's enum"
	case *kind.Const:
		return "must be the schema's const"
	case *kind.Format:
		return "must have the format " + k.Want
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return count("least", k.Want, "character")
	case *kind.MaxLength:
		return count("most", k.Want, "character")
	case *kind.MinItems:
		return count("least", k.Want, "item")
	case *kind.MaxItems:
		return count("most", k.Want, "item")
	case *kind.MinProperties:
		return count("least", k.Want, "key")
	case *kind.MaxProperties:
		return count("most", k.Want, "key")
	case *kind.UniqueItems:
		return "must not repeat an item"
	case *kind.Not:
		return `fails the schema's "not"`
	}
	if keywords := failure.KeywordPath(); len(keywords) > 0 {
		return "fails the schema's " + strconv.Quote(keywords[0])
	}
	return "does not fit the schema"
}

func lacks(keys []string) string { return "lacks " + strconv.Quote(keys[0]) }

func count(bound string, n int, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return "must have at " + bound + " " + strconv.Itoa(n) + " " + unit
}

func decimal(n *big.Rat) string {
	places, _ := n.FloatPrec()
	return n.FloatString(places)
}
