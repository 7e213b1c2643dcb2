// Package pii finds personal details that have a format: email addresses, phone, card, account and identity numbers,
// and IP addresses.
package pii

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

type kind uint8

const (
	none kind = iota
	email
	phone
	creditCard
	iban
	usSSN
	cnID
	ipAddress
)

var (
	names  = [...]string{"", "email", "phone", "credit_card", "iban", "us_ssn", "cn_id", "ip_address"}
	labels = [...]string{"", "EMAIL", "PHONE", "CREDIT_CARD", "IBAN", "US_SSN", "CN_ID", "IP_ADDRESS"}
)

const (
	// reach covers the longest name before an @, and a number's cue with the items that may stand between.
	reach = 96
	// margin also covers the domain of an address.
	margin = maxDomain + 8
	// maxChain is how many items in one run of digits hide the readings that straddle them. Further on, every reading
	// is marked, since to go on counting would make a mark depend on text beyond the reach.
	maxChain = 2
)

// starts matches wherever an item may start. One match can cover several such places, so each is tried.
const starts = `\d(?:[ ()./` + scan.Dashes + `]{0,3}\d){6,15}` +
	`|\d{1,3}\.\d{1,3}\.\d{1,3}\.\d` +
	`|[0-9A-Fa-f]{3,4}:[0-9A-Fa-f]{0,4}:` +
	`|(?:[A-Z]{2} ?|[A-Za-z]{2})\d\d[ ` + scan.Dashes + `]?[A-Za-z0-9]{3}(?:[ ` + scan.Dashes + `]?[A-Za-z0-9]){8}` +
	`|[^\s@]@[^\s@]`

// An item is a finding in a window of the text.
type item struct {
	kind       kind
	start, end int
}

type finder struct {
	starts  guard.Pattern
	wanted  [len(names)]bool
	allowed map[string]bool
}

// Setup reads the keys types and allow.
func Setup(config guard.Value) (guard.Func, error) {
	f := &finder{starts: guard.Regex(starts), allowed: map[string]bool{}}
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
		f.wanted[k] = true
	}
	for i, value := range config.Get("allow").Strings() {
		key := canonical(strings.TrimSpace(guard.Fold(value)))
		if key == "" {
			return nil, errors.New("value " + strconv.Itoa(i+1) + ` of "allow" is blank`)
		}
		f.allowed[key] = true
	}
	guard.Detail("reach", strconv.Itoa(reach))
	return f.check, nil
}

func (f *finder) check(req guard.Request) guard.Verdict {
	text := scan.New(req)
	var taken, marked, chain int // taken and marked are offsets in the text
	for m := range f.starts.Find(req) {
		s, i, end := text.Around(m, margin)
		// The character before an @ may have gone to this match, and then the @ starts none of its own.
		if scan.At(s, end) == '@' {
			end++
		}
		for i = max(i, text.Folded(taken)); i < end; i++ {
			found := f.itemAt(s, i)
			if found.kind == none {
				continue
			}
			span := text.Range(found.start, found.end)
			switch {
			case found.kind == email || !scan.IsDigit(scan.At(s, found.start-2)):
				chain = 1
			case text.Folded(taken) == found.start-1:
				chain++
			default:
				chain = maxChain + 1
			}
			if chain <= maxChain && found.kind != email {
				taken, i = span.End, found.end-1
			}
			if span.End > marked && f.wanted[found.kind] && !f.allows(s[found.start:found.end]) {
				marked = span.End
				text.Mark(span, labels[found.kind], names[found.kind])
			}
		}
	}
	return text.Verdict()
}

// itemAt returns the item whose first letter or digit, or whose @, is s[i].
func (f *finder) itemAt(s string, i int) (found item) {
	c := s[i]
	switch {
	case c == '@':
		return emailAt(s, i)
	case !scan.IsAlnum(c) || scan.IsDigit(scan.At(s, i-1)) && !scan.StartsWord(s, i):
		return item{}
	case scan.StartsWord(s, i):
		if found = ipv6At(s, i); found.kind == none && scan.IsLetter(c) {
			found = ibanAt(s, i)
		}
	case scan.HasSuffixFold(s[:i], "iban"):
		found = ibanAt(s, i)
	}
	if found.kind == none && scan.IsDigit(c) {
		found = numberAt(s, i)
	}
	if found.kind != none && f.wanted[email] && found.kind != ipAddress && namesMailbox(s, found) {
		return item{}
	}
	return found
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

// canonical drops the case of a value, and the punctuation of a number.
func canonical(value string) string {
	value = strings.ToLower(value)
	if _, isIP := parseIPv4(value); isIP || strings.ContainsAny(value, "@:") {
		return value
	}
	return strings.Map(func(r rune) rune {
		if r < 0x80 && scan.IsAlnum(byte(r)) {
			return r
		}
		return -1
	}, value)
}
