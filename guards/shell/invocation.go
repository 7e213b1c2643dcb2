package shell

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

// An invocation is the arguments of a tool whose options are not known one by one.
type invocation struct {
	// options are as they were written, with any value after =.
	options  []string
	operands []operand
	lastWord string
}

type operand struct {
	// names has the word in lower case, or the kinds that it lists for Kubernetes.
	names []string
	// mayBeValue is set after an option, to which it may belong.
	mayBeValue bool
}

var kubernetesTools = set.Of(`kubectl oc kubecolor`)

func readInvocation(c command) (call invocation) {
	afterOption, ended := false, false
	for _, a := range c.args {
		call.lastWord = a.text
		if !ended && len(a.text) > 1 && a.text[0] == '-' {
			call.options = append(call.options, a.text)
			ended = a.text == "--"
			afterOption = !strings.Contains(a.text, "=")
			continue
		}
		names := []string{strings.ToLower(a.text)}
		if kubernetesTools[c.name] {
			names = kinds(names[0])
		}
		call.operands = append(call.operands, operand{names, afterOption || a.dynamic()})
		afterOption = false
	}
	return call
}

// kinds reads deploy,svc and deployments.apps/web.
func kinds(word string) (names []string) {
	word, _, _ = strings.Cut(word, "/")
	for kind := range strings.SplitSeq(word, ",") {
		kind, _, _ = strings.Cut(kind, ".")
		names = append(names, kind)
	}
	return names
}

// matches takes the pattern of a removal.
func (call invocation) matches(pattern string) bool {
	var words []string
	for field := range strings.FieldsSeq(pattern) {
		options, forbidden := strings.CutPrefix(field, "!")
		if !strings.HasPrefix(options, "-") {
			words = append(words, field)
		} else if call.hasOption(options) == forbidden {
			return false
		}
	}
	return call.startsWith(words)
}

// startsWith tries each operand that may be an option's value both as one and as a word, in a single pass.
func (call invocation) startsWith(words []string) bool {
	// Bit i is set if the operands so far can be read as the first i words.
	reached, done := uint(1), uint(1)<<len(words)
	for _, o := range call.operands {
		if reached == 0 || reached&done != 0 {
			break
		}
		var next uint
		if o.mayBeValue {
			next = reached
		}
		for i, word := range words {
			switch bit := uint(1) << i; {
			case reached&bit == 0:
			case word == "...":
				next |= bit
				reached |= bit << 1
			case slices.ContainsFunc(o.names, func(name string) bool { return fits(word, name) }):
				next |= bit << 1
			}
		}
		reached = next
	}
	return reached&done != 0
}

// fits reports whether a name is one of a word's choices, and none of those that it leaves out.
func fits(word, name string) (found bool) {
	for choice := range strings.SplitSeq(word, "|") {
		choice, leftOut := strings.CutPrefix(choice, "!")
		if !isLike(choice, name) {
			continue
		}
		if leftOut {
			return false
		}
		found = true
	}
	return found
}

// isLike takes a choice with one * in it, or one at each end.
func isLike(choice, name string) bool {
	start, end, open := strings.Cut(choice, "*")
	if !open {
		return name == choice
	}
	if middle, twice := strings.CutSuffix(end, "*"); twice {
		return strings.Contains(name, middle)
	}
	return strings.HasPrefix(name, start) && strings.HasSuffix(name, end)
}

// hasOption also finds -r in a short cluster such as -rf.
func (call invocation) hasOption(choices string) bool {
	return slices.ContainsFunc(call.options, func(written string) bool {
		name, _, _ := strings.Cut(written, "=")
		if fits(choices, name) {
			return true
		}
		isCluster := len(name) > 2 && len(name) <= len("-abcd") && name[1] != '-'
		return isCluster && strings.ContainsFunc(name[1:], func(letter rune) bool { return fits(choices, "-"+string(letter)) })
	})
}

const dryRun = "--dry-run"

// dryRuns has the options with which a tool only says what it would do. A tool must be listed,
// since some ignore an option that they do not know and go ahead.
var dryRuns = map[string]string{
	"aws": "--dryrun|--dry-run|--generate-cli-skeleton", "az": "--dryrun|--dry-run|--what-if", "gcloud": dryRun + "|--validate-only",
	"gsutil": "-n", "azcopy": dryRun, "bq": "--dry_run", "s3cmd": "-n|--dry-run", "s5cmd": dryRun, "mc": dryRun + "|--fake",
	"rclone": "-n|--dry-run", "restic": "-n|--dry-run", "borg": "-n|--dry-run", "b2": dryRun + "|--dryRun",
	"kubectl": dryRun, "oc": dryRun, "kubecolor": dryRun, "helm": dryRun, "flux": dryRun, "argocd": dryRun, "istioctl": dryRun,
	"kubeadm": dryRun, "docker": dryRun, "docker-compose": dryRun, "podman": dryRun, "pulumi": "--preview-only",
	"wrangler": dryRun, "npm": dryRun, "supabase": dryRun, "dotnet": dryRun, "rake": "-n|--dry-run", "alembic": "--sql",
	"artisan": "--pretend", "console": "--dump-sql|--dry-run", "manage.py": "--plan", "atlas": dryRun, "mongorestore": "--dryRun",
	"kafka-consumer-groups": dryRun, "zfs": "-n|-nv|-vn",
}

// onlyShows reports whether the call asks for help or is a dry run.
func (call invocation) onlyShows(program string) bool {
	if call.isSet("--help|-help") || call.endsInHelp(program) {
		return true
	}
	return call.isSet(dryRuns[program])
}

// endsInHelp takes -h for help only as the last word, since to many tools it names a host.
func (call invocation) endsInHelp(program string) bool {
	if program == "aws" && call.lastWord == "help" {
		return !call.operands[len(call.operands)-1].mayBeValue
	}
	return call.lastWord == "-h" && !slices.Contains(call.options, "--") && clients[program] == nil
}

// isSet reports whether one of the options is on at the end, which after --dry-run=none or --no-dry-run it is not.
func (call invocation) isSet(choices string) (on bool) {
	for _, written := range call.options {
		name, value, _ := strings.Cut(written, "=")
		if fits(choices, name) {
			on = switchedOn[value]
		} else if fits(choices, strings.Replace(name, "--no-", "--", 1)) {
			on = false
		}
	}
	return on
}

var switchedOn = map[string]bool{"": true, "true": true, "client": true, "server": true}
