package shell

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/set"
)

// A removal is a row of the tables of commands that destroy something outside the project's files.
type removal struct {
	// programs has their names, with spaces between.
	programs string
	// pattern is the start of the operands, and options anywhere:
	//
	//	a|b      either word
	//	a*, *a   a word that starts or ends so
	//	*a*      a word that holds a, which may be a star
	//	a*|!ab   but not that word
	//	...      any number of words
	//	-f|--f   an option that must be there, or with ! in front must not
	pattern string
	// example is blocked and twin passes.
	example, twin string
}

const (
	wipesData      = "wipes a database or a table"
	deletesService = "deletes a cloud resource or a service's data"
	// maxLaunchers bounds a chain such as heroku run php artisan.
	maxLaunchers = 4
)

var removalTables = []struct {
	harm string
	rows []removal
}{
	{wipesData, frameworkRemovals}, {wipesData, databaseRemovals},
	{deletesService, cloudRemovals}, {deletesService, infrastructureRemovals}, {deletesService, clusterRemovals},
	{deletesService, hostingRemovals}, {deletesService, storageRemovals}, {deletesService, queueRemovals},
	{deletesService, codeHostRemovals}, {deletesService, secretRemovals}, {deletesService, operationsRemovals},
	{"erases a disk or a volume", volumeRemovals},
}

// A rule is a row of a table, under one of its programs.
type rule struct{ pattern, harm string }

var rules = rulesByProgram()

func rulesByProgram() map[string][]rule {
	index := map[string][]rule{}
	for _, table := range removalTables {
		for _, row := range table.rows {
			for program := range strings.FieldsSeq(row.programs) {
				index[program] = append(index[program], rule{row.pattern, table.harm})
			}
		}
	}
	return index
}

var (
	// launchers start a tool that they name among their arguments, as php artisan and doppler run -- psql do.
	launchers = set.Of(`php python pypy py node ruby bun deno npm pnpm yarn npx pnpx bunx uv poetry pipenv sail ddev lando symfony
		spring dotenv dotenvx cross-env doppler op infisical aws-vault chamber heroku railway k3s microk8s minikube`)
	launchVerbs = set.Of(`run exec dlx x workspace`)
)

// serviceHarm judges a command by the tables, and the tool that it launches.
func (j *judge) serviceHarm(c command) string {
	for range maxLaunchers {
		c.name = toolName(c.name)
		if harm := j.toolHarm(c); harm != "" {
			return harm
		}
		at := launched(c)
		if at < 0 {
			break
		}
		c.name, c.args = c.args[at].text, c.args[at+1:]
	}
	return ""
}

// launched returns the index of the tool that a launcher starts, or -1.
func launched(c command) int {
	if !isLauncher(c.name) {
		return -1
	}
	previous := ""
	for i, a := range c.args {
		name := toolName(a.text)
		if isTool(name) || isLauncher(name) {
			return i
		}
		isOption := strings.HasPrefix(a.text, "-") || strings.Contains(a.text, "=")
		mayBeValue := strings.HasPrefix(previous, "-") && previous != "-m" || previous == "workspace" || previous == "exec"
		if !isOption && !mayBeValue && !launchVerbs[a.text] {
			break
		}
		previous = a.text
	}
	return -1
}

func isLauncher(name string) bool { return launchers[strings.TrimRight(name, "0123456789.")] }

func isTool(name string) bool {
	return rules[name] != nil || clients[name] != nil || sqlSubcommands[name] != nil
}

// toolName drops a folder, a version as in prisma@latest, and the ending of a start script.
func toolName(program string) string {
	name, _, _ := strings.Cut(strings.ToLower(baseName(program)), "@")
	return strings.TrimSuffix(strings.TrimSuffix(name, ".sh"), ".phar")
}

func (j *judge) toolHarm(c command) string {
	if deletesOverHTTP(c) {
		return deletesService
	}
	if !isTool(c.name) {
		return ""
	}
	call := readInvocation(c)
	if call.onlyShows(c.name) {
		return ""
	}
	for _, r := range rules[c.name] {
		if j.spend(len(c.args)) && call.matches(r.pattern) {
			return r.harm
		}
	}
	deletesEachKey := c.bulk && strings.HasSuffix(c.name, "-cli") && call.matches("del|unlink")
	return when(deletesEachKey || j.wipesDatabase(c), wipesData)
}
