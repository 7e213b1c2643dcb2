package pii

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const (
	// reach covers the longest name before an @, and a number's cue with the items that may stand between.
	reach = 96
	// margin covers the domain of an address, and a label with the longest value after it.
	margin = 192
)

// formats matches wherever an item with a format may start. One match can cover several such places, so each is tried.
const formats = `\d(?:[ ()./+%` + scan.Dashes + `]{0,3}\d){6,15}` +
	`|\d{1,3}\.\d{1,3}\.\d{1,3}\.\d` +
	`|[0-9A-Fa-f]{3,4}:[0-9A-Fa-f]{0,4}:` +
	`|(?:[A-Z]{2} ?|[A-Za-z]{2})\d\d[ ` + scan.Dashes + `]?[A-Za-z0-9]{3}(?:[ ` + scan.Dashes + `]?[A-Za-z0-9]){8}` +
	`|[^\s@]@[^\s@]|%(?:25)?40|&#(?:0?64|x40);` +
	`|[` + provinces + `][A-Za-z]` +
	`|` + walletStarts + `|` + ownerStarts

type finder struct {
	starts      guard.Pattern
	phrases     phrasebook
	wanted      [len(names)]bool
	masks       [len(names)]string
	allowed     map[string]bool
	wholeTables bool
}

// Setup reads the keys types, allow and whole_tables.
func Setup(config guard.Value) (guard.Func, error) {
	f := &finder{allowed: map[string]bool{}, wholeTables: config.Get("whole_tables").Bool()}
	types := names[1:]
	if list := config.Get("types"); list.Exists() {
		if types = list.Strings(); len(types) == 0 {
			return nil, errors.New(`"types" is empty, so nothing would be found; leave it out to find every type`)
		}
	}
	for _, name := range types {
		k := slices.Index(names[:], name)
		if k <= 0 {
			return nil, errors.New("unknown type " + strconv.Quote(name))
		}
		f.wanted[k], f.masks[k] = true, strings.ToUpper(name)
	}
	for i, value := range config.Get("allow").Strings() {
		key := canonical(strings.TrimSpace(guard.Fold(value)))
		if key == "" {
			return nil, errors.New("value " + strconv.Itoa(i+1) + ` of "allow" is blank`)
		}
		f.allowed[key] = true
	}
	guard.Detail("needs_match", "true")
	f.starts = guard.Regex(formats + f.phrases.learn(f.wanted[:]))
	if !f.wholeTables {
		guard.Detail("reach", strconv.Itoa(reach))
		guard.PerEntry()
	}
	return f.check, nil
}

// itemAt returns the item whose first letter or digit, or whose @, is s[i].
func (f *finder) itemAt(s string, i int) (found item) {
	switch c := s[i]; {
	case c == '@' || c == '%' || c == '&':
		return emailAt(s, i)
	case isHan(s, i):
		if f.wanted[personName] && !scan.IsLetter(scan.At(s, i+3)) {
			return ownerAt(s, i)
		}
		return plateAt(s, i)
	case !scan.IsAlnum(c) || scan.IsDigit(scan.At(s, i-1)) && !scan.StartsWord(s, i) || isInEscape(s, i):
		return item{}
	}
	found = codeAt(s, i)
	if found.kind == none && scan.IsDigit(s[i]) {
		found = numberAt(s, i)
	}
	if found.kind != none && f.wanted[email] && found.kind != ipAddress && namesMailbox(s, found) {
		return item{}
	}
	return found
}

// codeAt returns an item that may have letters in it.
func codeAt(s string, i int) (found item) {
	if !scan.StartsWord(s, i) {
		if scan.HasSuffixFold(s[:i], "iban") {
			return ibanAt(s, i)
		}
		return item{}
	}
	found = ipv6At(s, i)
	if found.kind == none {
		found = ibanAt(s, i)
	}
	if found.kind == none {
		found = walletAt(s, i)
	}
	return found
}

// isInEscape reports whether s[i] is the 2 of %20 or %2B.
func isInEscape(s string, i int) bool {
	return scan.At(s, i-1) == '%' && (strings.HasPrefix(s[i:], "20") || scan.HasPrefixFold(s[i:], "2b"))
}

func (f *finder) allows(value string) bool {
	if len(f.allowed) == 0 {
		return false
	}
	key := canonical(value)
	at := strings.IndexByte(key, '@')
	// A phone may be listed with its country code and written without, or the reverse.
	for _, code := range [...]string{"1", "86"} {
		if len(key) >= 10 && scan.IsDigit(key[0]) && (f.allowed[code+key] || f.allowed[strings.TrimPrefix(key, code)]) && at < 0 {
			return true
		}
	}
	return f.allowed[key] || at > 0 && f.allowed[key[at:]]
}

var unescaper = strings.NewReplacer("%40", "@", "%2540", "@", "&#64;", "@", "&#064;", "@", "&#x40;", "@", "%2b", "+", "%20", " ")

// canonical drops the case of a value, and the punctuation of a number.
func canonical(value string) string {
	value = unescaper.Replace(strings.ToLower(value))
	if _, isIP := parseIPv4(value); isIP || strings.ContainsAny(value, "@:") {
		return value
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, value)
}
