package shell

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

var (
	// findEffects act on each file that reaches them.
	findEffects = set.Of(`-delete -print -print0 -exec -execdir -ok -okdir`)
	// findSwitches take no value. Any other test takes one.
	findSwitches = set.Of(`-a -and -depth -d -xdev -mount -true -false -readable -writable -executable -nouser -nogroup
		-noleaf -daystart -ignore_readdir_race -quit -prune`)
	// findStrays make find leave its starting points, or print something other than the names.
	findStrays = []string{"-L", "-H", "-follow", "-files0-from", "-f", "-ls", "-printf", "-fprintf"}
)

func (j *judge) findDeletes(c command) string {
	if !hasWord(c.args, "-delete") {
		return ""
	}
	j.deletions++
	return j.findLoss(c).harm(deletesMany)
}

// findLoss returns what deleting each file that a find command picks would cost.
func (j *judge) findLoss(c command) (worst loss) {
	if c.name != "find" || c.bulk || hasWord(c.args, findStrays...) {
		return wide
	}
	end := slices.IndexFunc(c.args, func(a arg) bool { return strings.HasPrefix(a.text, "-") || a.text == "(" || a.text == "!" })
	if end < 0 {
		end = len(c.args)
	}
	roots, expression := c.args[:end], c.args[end:]
	if len(roots) == 0 {
		roots = []arg{{text: "."}}
	}
	lossAt := j.site.lossAt
	switch picks := readFind(expression); {
	case picks.unclear:
		return wide
	case picks.onlyLeftovers:
		lossAt = j.site.leftoverLossAt
	}
	for _, root := range roots {
		worst = max(worst, j.worst(root.text, lossAt))
	}
	return worst
}

// leftoverLossAt judges deleting only the generated files below a path.
func (s site) leftoverLossAt(p string) loss {
	if p == "." || s.lossAt(p) != wide {
		return disposable
	}
	return wide
}

// A selection is what a find expression picks.
type selection struct{ onlyLeftovers, unclear bool }

// A findGroup is the whole expression or a part in brackets, as far as it has been read.
type findGroup struct {
	// narrow is set if only leftovers get this far in the current alternative, and inherited if only they reach the group.
	narrow, inherited bool
	// leaks is set if an earlier alternative is true of other files.
	leaks   bool
	negated bool
}

// A findReader reads an expression from left to right, as find does.
type findReader struct {
	findGroup
	outer []findGroup
	// negates is set after ! or -not.
	negates bool
	// acts is set once an effect has been read, and actsWidely if other files than leftovers reach one.
	acts, actsWidely bool
}

func readFind(expression []arg) selection {
	var r findReader
	// An empty file, such as __init__.py, may matter.
	onlyFolders := hasWord(expression, "d") && !hasWord(expression, "f")
	for i := 0; i < len(expression); i++ {
		word := expression[i].text
		switch {
		case r.operator(word):
			continue
		case findEffects[word]:
			r.acts, r.actsWidely = true, r.actsWidely || !r.narrow
			if findActions[word] {
				i = endOfAction(expression, i)
			}
		case word == "-empty":
			r.narrow = r.narrow || !r.negates && onlyFolders
		case findSwitches[word]:
		case !isFindTest(word) || i+1 == len(expression):
			return selection{unclear: true}
		default:
			i++
			r.narrow = r.narrow || !r.negates && picksLeftovers(word, expression[i])
		}
		r.negates = false
	}
	if r.acts {
		return selection{onlyLeftovers: !r.actsWidely}
	}
	// With no effect, find prints all that the expression is true of, even what it prunes.
	return selection{onlyLeftovers: r.narrow && !r.leaks}
}

// operator reads a word if it joins or groups tests.
func (r *findReader) operator(word string) bool {
	switch {
	case word == "!" || word == "-not":
		r.negates = !r.negates
	case word == "-o" || word == "-or" || word == ",":
		r.leaks = r.leaks || !r.narrow
		r.narrow = r.inherited
	case word == "(":
		r.outer = append(r.outer, r.findGroup)
		r.findGroup = findGroup{narrow: r.narrow, inherited: r.narrow, negated: r.negates}
		r.negates = false
	case word == ")" && len(r.outer) > 0:
		narrows := r.narrow && !r.leaks && !r.negated
		r.findGroup, r.outer = r.outer[len(r.outer)-1], r.outer[:len(r.outer)-1]
		r.narrow = r.narrow || narrows
	default:
		return false
	}
	return true
}

// isFindTest tells -name from an option such as -P, after which the starting points are still to come.
func isFindTest(word string) bool {
	return len(word) > len("-O3") && word[0] == '-' && !strings.Contains(word, hole)
}

func picksLeftovers(test string, pattern arg) bool {
	if pattern.dynamic() {
		return false
	}
	switch test {
	case "-name", "-iname":
		return isGenerated(pattern.text) || strings.HasSuffix(pattern.text, ".bak")
	case "-path", "-ipath", "-wholename":
		return slices.ContainsFunc(strings.Split(pattern.text, "/"), isGenerated)
	}
	return false
}

// endOfAction returns the index of the word that ends the command of the action at i.
func endOfAction(args []arg, i int) int {
	for i < len(args) && args[i].text != ";" && (args[i].text != "+" || args[i-1].text != "{}") {
		i++
	}
	return i
}
