package match

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// planeSize is the number of characters whose class is in a table. That of a later one is searched for.
const planeSize = 1 << 16

// An alphabet sorts characters into classes, whose members no instruction tells apart.
// ASCII has the classes below narrow to itself.
type alphabet struct {
	// ascii gives every other byte a class that no character has.
	ascii        [256]uint8
	plane        [planeSize]uint16
	narrow, size int

	// The characters from starts[i] up to the next start are of classes[i].
	starts  []rune
	classes []int
}

// newAlphabet takes the sets of a sieve, whose bounds leave fewer classes than 16 bits can count.
func newAlphabet(sets []runeSet) *alphabet {
	a := &alphabet{starts: []rune{0}}
	for _, set := range sets {
		for pair := range slices.Chunk(set, 2) {
			a.starts = append(a.starts, pair[0], pair[1]+1)
		}
	}
	slices.Sort(a.starts)
	a.starts = slices.Compact(a.starts)
	a.classes = make([]int, len(a.starts))
	for _, set := range sets {
		a.split(set)
	}
	a.renumber()
	a.tabulate()
	return a
}

// setsOf returns the sets of characters that instructions and assertions ask about, most of them only once.
func setsOf(code []syntax.Inst) []runeSet {
	sets := []runeSet{{0, utf8.RuneSelf - 1}, {0, unicode.MaxRune}, {'\n', '\n'}, {'_', '_'}, {'0', '9', 'A', 'Z', 'a', 'z'}}
	type identity struct {
		ranges  *rune
		literal rune
		flags   uint32
	}
	seen := map[identity]bool{}
	for _, inst := range code {
		if len(inst.Rune) == 0 {
			continue
		}
		id := identity{ranges: &inst.Rune[0]}
		if len(inst.Rune) == 1 {
			id = identity{literal: inst.Rune[0], flags: inst.Arg}
		}
		switch {
		case seen[id]:
		case id.ranges != nil:
			sets = append(sets, inst.Rune)
		default:
			sets = append(sets, casesOf(id.literal, syntax.Flags(id.flags)))
		}
		seen[id] = true
	}
	return sets
}

// split parts each class into what the set has and what it lacks.
func (a *alphabet) split(set runeSet) {
	inside := map[int]int{}
	for pair := range slices.Chunk(set, 2) {
		for i, _ := slices.BinarySearch(a.starts, pair[0]); a.starts[i] <= pair[1]; i++ {
			class := a.classes[i]
			if inside[class] == 0 {
				a.size++
				inside[class] = a.size
			}
			a.classes[i] = inside[class]
		}
	}
}

// renumber counts the classes from zero, in the order of their first characters.
func (a *alphabet) renumber() {
	numbers := map[int]int{}
	for i, class := range a.classes {
		if _, ok := numbers[class]; !ok {
			numbers[class] = len(numbers)
		}
		a.classes[i] = numbers[class]
		if a.starts[i] < utf8.RuneSelf {
			a.narrow = len(numbers) + 1
		}
	}
	a.size = len(numbers)
}

func (a *alphabet) tabulate() {
	for i := 0; a.starts[i] < planeSize; i++ {
		for r := a.starts[i]; r < min(a.starts[i+1], planeSize); r++ {
			a.plane[r] = uint16(a.classes[i])
		}
	}
	for c := range a.ascii {
		a.ascii[c] = uint8(min(int(a.plane[c]), a.narrow-1))
	}
}

func (a *alphabet) classOf(r rune) uint16 {
	if r < planeSize {
		return a.plane[r]
	}
	next, _ := slices.BinarySearch(a.starts, r+1)
	return uint16(a.classes[next-1])
}
