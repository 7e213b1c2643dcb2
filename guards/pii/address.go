package pii

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// maxAddress is in bytes, and within the reach.
const maxAddress = 90

var (
	streetWords = wordList{words: " allee alley av ave avenida avenue blvd boulevard box broadway calle cir circle close " +
		"court crescent ct dr drive gardens grove highway hill hwy lane ln loop mews park parkway piazza pkwy pl place " +
		"platz plaza rd road row rua rue sq square st str strasse straße street terrace trail ul via viale walk way "}
	unitWords = wordList{words: " apartment apt bldg building e fl flat floor n ne no nw o p po rm room s se ste suite sw " +
		"unit w "}
	// placeParticles join the words of a place's name: rue de la Paix, Newcastle upon Tyne.
	placeParticles = wordList{words: " am da de del der des di do du la le upon van "}
	// notPlaces start what follows an address.
	notPlaces = wordList{words: " a an and at but call email for from hour hours i in is it mile miles minute minutes my of " +
		"on or phone please tel thank thanks the to with "}
)

// streetEndings are the words for a street that some languages join to its name: Hauptstraße.
var streetEndings = [...]string{"straße", "strasse", "str", "weg", "gasse", "platz", "straat", "laan", "gatan", "vägen", "vej", "gade", "katu"}

// A postal is what has been read of an address in an alphabet.
type postal struct {
	words, numbers, capitals int
	// pending counts the words in lower case that only a street word after them can vouch for.
	pending   int
	hasStreet bool
}

// latinAddress reads a house number and a street, and the place and postcode that follow.
func (v slot) latinAddress() (end int) {
	s := v.s[:min(len(v.s), v.start+maxAddress)]
	var p postal
	onNewLine := false
	for i := v.start; ; {
		last := wordEnd(s, i)
		word := s[i:last]
		if word == "" || continuesAsCode(s, last) && !isAbbreviation(word) && s[last] != '/' || !p.take(word, v.force) {
			return end
		}
		// The next line is part of the address only as far as a number in it shows.
		hasDigit := countDigits(word) > 0
		isPostcode := hasDigit && len(word) >= 3
		onNewLine = onNewLine && !isPostcode
		dangles := p.pending > 0 || placeParticles.has(word) || unitWords.has(word) && len(word) > 2
		if p.isWhole(v) && !onNewLine && !dangles {
			end = last
		}
		gap := addressGap(s, last, word)
		// An American address ends with its ZIP code.
		isZIP := end == last && countDigits(word) >= 5 && i >= 3 && scan.IsUpper(s[i-2]) && scan.IsUpper(s[i-3])
		if gap == 0 || isZIP {
			return end
		}
		onNewLine = onNewLine || strings.Contains(s[last:last+gap], "\n")
		i = last + gap
	}
}

// take reports whether word can be the next in the address.
func (p *postal) take(word string, f force) bool {
	p.words++
	count := countDigits(word)
	switch {
	case count > 0:
		p.numbers++
		isZIP4 := len(word) == 10 && word[5] == '-'
		return p.pending == 0 && (count <= 6 && len(word) <= 8 || isZIP4) && !strings.HasPrefix(word, "0x")
	case isStreet(word) && (p.words > 1 || len(word) > 2):
		p.hasStreet, p.pending = true, 0
	case p.hasStreet && len(word) == 2 && scan.IsUpper(word[0]) && scan.IsUpper(word[1]): // a state, such as OR
		p.capitals++
	case unitWords.has(word), placeParticles.has(word):
	case notPlaces.has(word):
		return false
	case isCapitalised(word):
		p.capitals++
	case f == states && p.numbers == 1 && !p.hasStreet:
		p.pending++
	default:
		return false
	}
	return p.pending <= 2 && (p.hasStreet || p.words < 8)
}

// isWhole takes a street with a number. In a field, two numbers and some names will do: "7 Kingsmead, Leeds LS1 4AB".
func (p *postal) isWhole(v slot) bool {
	if p.hasStreet {
		return p.numbers > 0 && p.words >= 2 && (p.words > 2 || p.capitals == 0 && !scan.IsDigit(v.s[v.start]) || v.assigned)
	}
	return v.assigned && v.force == states && p.numbers >= 2 && p.capitals >= 2
}

func isStreet(word string) bool {
	for _, ending := range streetEndings {
		if len(word) > len(ending)+2 && strings.HasSuffix(word, ending) && isCapitalised(word) {
			return true
		}
	}
	return streetWords.has(word)
}

func isAbbreviation(word string) bool {
	return len(word) <= 4 && (unitWords.has(word) || streetWords.has(word)) && !isOneOf(word, "road", "lane", "way", "park", "hill") ||
		strings.HasSuffix(word, "str")
}

// addressGap returns the length of what parts word, which ends at s[i], from the next of the address, or 0.
func addressGap(s string, i int, word string) int {
	start := i
	if scan.At(s, i) == '.' && isAbbreviation(word) {
		i++
		// After "Main St." a new sentence may start, but not after "50 St.".
		isSaint := scan.IsDigit(scan.At(s, start-len(word)-2))
		endsSentence := scan.At(s, i) == ' ' && scan.IsLetter(scan.At(s, i+1)) && !unitWords.has(s[i+1:wordEnd(s, i+1)])
		if streetWords.has(word) && !isSaint && endsSentence {
			return 0
		}
	}
	i += prefixAmong(s[i:], []string{",", "%2c", "/"})
	i += prefixAmong(s[i:], []string{"\n", "\r\n"})
	i += spaceAt(s, i)
	i += prefixAmong(s[i:], []string{"#"})
	return i - start
}
