package jsonschema

import (
	"errors"
	"net/netip"
	"strings"
	"unicode"

	validator "github.com/santhosh-tekuri/jsonschema/v6"
)

// looseFormats are those that the validator checks too loosely, each with what a string must satisfy as well.
var looseFormats = []struct {
	name  string
	holds func(string) bool
}{
	{"email", isMailbox},         // @example.org
	{"ipv4", isIPv4},             // +192.0.2.1
	{"uri", isURIText},           // https://example.org/a b
	{"uri-reference", isURIText}, // /a<b>
	{"iri", isIRIText},           // https://example.org/文 件
	{"iri-reference", isIRIText}, // 文件?q=100%
	{"time", isClock},            // +1:30:00Z
	{"date-time", isTimestamp},   // 2026-01-02T+1:30:00Z
}

var errFormat = errors.New("does not have the format")

// tightenFormats adds the checks of looseFormats to the validator's own, for the formats that a schema's text names.
func tightenFormats(compiler *validator.Compiler, schema string) error {
	for _, format := range looseFormats {
		if !strings.Contains(schema, `"`+format.name+`"`) {
			continue
		}
		own, err := ownFormat(format.name)
		if err != nil {
			return err
		}
		validate := func(value any) error {
			text, isText := value.(string)
			if isText && !format.holds(text) {
				return errFormat
			}
			return own.Validate(value)
		}
		compiler.RegisterFormat(&validator.Format{Name: format.name, Validate: validate})
	}
	return nil
}

// ownFormat goes through a schema, since the validator does not export its formats.
func ownFormat(name string) (*validator.Format, error) {
	compiler := validator.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource(location, map[string]any{"format": name}); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(location)
	if err != nil {
		return nil, err
	}
	return schema.Format, nil
}

func isMailbox(text string) bool {
	at := strings.LastIndexByte(text, '@')
	if at < 1 || strings.ContainsFunc(text, unicode.IsControl) {
		return false
	}
	domain := text[at+1:]
	return !strings.HasSuffix(domain, ".") && !strings.Contains(domain, "+")
}

func isIPv4(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Is4()
}

func isURIText(text string) bool {
	beyondASCII := strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
	return !beyondASCII && isIRIText(text)
}

func isIRIText(text string) bool {
	if strings.ContainsAny(text, " \"<>\\^`{|}") || strings.ContainsFunc(text, unicode.IsControl) {
		return false
	}
	for _, escape := range strings.Split(text, "%")[1:] {
		if len(escape) < 2 || strings.Trim(escape[:2], "0123456789abcdefABCDEF") != "" {
			return false
		}
	}
	return strings.Count(text, "#") <= 1
}

// isClock allows a sign only at the start of the offset.
func isClock(text string) bool {
	sign := strings.IndexAny(text, "+-")
	if sign < 0 {
		return true
	}
	offset := text[sign+1:]
	return len(offset) == len("00:00") && !strings.ContainsAny(offset, "+-zZ")
}

func isTimestamp(text string) bool {
	const date = len("2006-01-02T")
	return len(text) > date && isClock(text[date:])
}
