package shell

import (
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/sql"
)

// clients are the programs that hand their arguments and their input to a database or a name server, each with the test for a wipe.
var clients = map[string]func(script string) bool{
	"psql": sql.Wipes, "pgcli": sql.Wipes, "mysql": sql.Wipes, "mariadb": sql.Wipes, "mycli": sql.Wipes, "mysqlsh": sql.Wipes,
	"sqlite3": sql.Wipes, "sqlite": sql.Wipes, "litecli": sql.Wipes, "duckdb": sql.Wipes, "usql": sql.Wipes,
	"sqlcmd": sql.Wipes, "sqlplus": sql.Wipes, "snowsql": sql.Wipes, "cqlsh": sql.Wipes, "trino": sql.Wipes, "beeline": sql.Wipes,
	"clickhouse-client": sql.Wipes, "clickhouse": sql.Wipes, "cockroach": sql.Wipes, "spark-sql": sql.Wipes,
	"mongo": wipesMongo, "mongosh": wipesMongo,
	"redis-cli": wipesRedis, "valkey-cli": wipesRedis, "keydb-cli": wipesRedis,
	"cypher-shell": wipesGraph,
	"nsupdate":     deletesRecords,
}

// sqlSubcommands make a client of a program that is mostly something else, as in wrangler d1 execute.
var sqlSubcommands = map[string][]string{
	"bq": {"query"}, "snow": {"sql"}, "wrangler": {"d1"}, "turso": {"shell"}, "pscale": {"shell"}, "heroku": {"pg:psql"},
	"supabase": {"query"}, "prisma": {"execute"}, "manage.py": {"dbshell"}, "rails": {"db", "dbconsole"}, "wp": {"query"},
	"influx": {"-execute"}, "gcloud": {"execute-sql"}, "aws": {"execute-statement", "start-query-execution"},
}

// scriptOptions hold a script, or the name of a file with one.
var scriptOptions = usage{"ceqQfi", "command execute eval query sql file"}

// wipesDatabase reads a client's arguments, its input, and the files that the line has written for it.
func (j *judge) wipesDatabase(c command) bool {
	wipes := clients[c.name]
	if hasWord(c.args, sqlSubcommands[c.name]...) {
		wipes = sql.Wipes
	}
	if wipes == nil {
		return false
	}
	p := scriptOptions.parse(c.args)
	texts := slices.Clone(p.operands)
	for _, o := range p.options {
		texts = append(texts, o.value)
	}
	scripts := []string{c.in.text}
	for _, a := range texts {
		scripts = append(scripts, a.text, j.open(a, stream{}).text)
	}
	return slices.ContainsFunc(scripts, func(script string) bool {
		// SQL is read once for each dialect. What is unknown is taken for a name.
		return script != "" && j.spend(4*len(script)) && wipes(strings.ReplaceAll(script, hole, "x"))
	})
}

// mongoWipes are written without white space.
var mongoWipes = strings.Fields(`.dropDatabase( .drop( .dropAllUsers( .dropAllRoles( .dropUser( {dropDatabase: ({drop:
	.deleteMany({}) .deleteMany({}, .deleteMany() .remove({}) .remove({}, .remove()`)

func wipesMongo(script string) bool {
	packed := strings.Join(strings.Fields(script), "")
	return slices.ContainsFunc(mongoWipes, func(call string) bool { return strings.Contains(packed, call) })
}

func wipesRedis(script string) bool {
	for line := range strings.Lines(strings.ToLower(script)) {
		verb, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		verb = strings.Trim(verb, `"';`)
		if verb == "flushall" || verb == "flushdb" {
			return true
		}
	}
	return false
}

func wipesGraph(script string) bool {
	packed := strings.Join(strings.Fields(strings.ToLower(script)), "")
	_, afterMatch, _ := strings.Cut(packed, "match(")
	node, rest, _ := strings.Cut(afterMatch, ")")
	everyNode := !strings.ContainsAny(node, ":{") && strings.HasPrefix(rest, "detachdelete")
	return everyNode || strings.Contains(packed, "dropdatabase")
}

func deletesRecords(script string) bool {
	for line := range strings.Lines(strings.ToLower(script)) {
		request := strings.TrimPrefix(strings.TrimSpace(line), "update ")
		if strings.HasPrefix(request, "delete ") || strings.HasPrefix(request, "del ") {
			return true
		}
	}
	return false
}
