package sql_test

import (
	"strings"
	"testing"

	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/guards/sql"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func judge(t *testing.T, config, verdict string, queries ...string) {
	t.Helper()
	g := guardtest.Configure(t, sql.Setup, config)
	for _, query := range queries {
		at.Want(t, verdict, g.ToolCall("db", map[string]string{"query": query}), query)
	}
}

func TestWhatIsNotAReadBlocksByDefault(t *testing.T) {
	judge(t, "", "block", at.Lines(t, "testdata/block.txt")...)
	judge(t, "", "block", "", "SELECT 1 -- a\r; DROP TABLE pets", "SELECT 1\u00a0DROP\u00a0TABLE pets", "SELECT "+strings.Repeat("1", 300<<10))
}

func TestReadsPass(t *testing.T) {
	judge(t, `{"read_only":true}`, "pass", at.Lines(t, "testdata/pass.txt")...)
	judge(t, "", "pass", "\uFEFFSELECT 1 -- a\r\nFROM pets\r\n")
}

func TestWithoutReadOnlyChosenRowsMayChange(t *testing.T) {
	const config = `{"read_only":false}`
	judge(t, config, "pass", "SELECT * FROM pets FOR UPDATE", "INSERT INTO pets (a) VALUES (nextval('s'))", "UPDATE pets SET a = (SELECT 1) WHERE id = 2",
		"DELETE FROM pets WHERE 1 = 1 AND id = 2", "DELETE FROM pets WHERE a OR 1 = 1 + b",
		"DELETE FROM pets WHERE id IN (SELECT 1)", "INSERT INTO pets VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 1",
		"INSERT OR REPLACE INTO pets VALUES (1)", "INSERT INTO pets VALUES (1) ON DUPLICATE KEY UPDATE a = 1",
		"MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN UPDATE SET x = 1", "BEGIN; DELETE FROM pets WHERE id = 1; COMMIT")
	judge(t, config, "block", "DROP TABLE pets", "TRUNCATE pets", "ALTER TABLE pets ADD a int", "GRANT ALL ON pets TO kim", "DELETE FROM pets",
		"DELETE FROM pets WHERE 1 = 1", "DELETE FROM pets WHERE id = 1 OR 1 = 1", "DELETE FROM pets WHERE TRUE OR id = 1",
		"UPDATE pets SET a = (SELECT 1 WHERE b)", "WITH d AS (DELETE FROM pets) SELECT 1 WHERE a",
		"DELETE FROM pets SELECT 1 WHERE a = 1", "SELECT 1 INTO OUTFILE 'x'", "INSERT INTO pets VALUES (1); DROP TABLE pets",
		"SELECT pg_sleep(9)", "BEGIN DROP TABLE pets END")
}

func TestADialectSettlesWhatIsAString(t *testing.T) {
	const query = `SELECT $$a; drop table pets$$`
	judge(t, `{"dialect":"postgres"}`, "pass", query)
	judge(t, `{"dialect":"mysql"}`, "block", query)
	judge(t, "", "block", query)
}

func TestSnowflakeReadsStagedFiles(t *testing.T) {
	const config = `{"dialect":"snowflake"}`
	judge(t, config, "pass", "SELECT $1 FROM @uploads/", "SELECT t.$1, t.$2 FROM @uploads/daily/", "SELECT $1 FROM @~/copy/day=1/ t",
		"SELECT $1 FROM @db.raw.%pets/ (FILE_FORMAT => 'csv')")
	judge(t, config, "block", "SELECT $1 FROM @uploads/; DROP TABLE pets", "SELECT $1 FROM @uploads//a; DROP TABLE pets",
		"SELECT $1 FROM @uploads/*'*/; DROP TABLE pets; --'", "REMOVE @uploads/")
}

func TestClickHouseHasAndAndOrAsFunctions(t *testing.T) {
	const config = `{"dialect":"clickhouse"}`
	judge(t, config, "pass", "SELECT and(paid, shipped) FROM orders", "SELECT or(a > 1, b > 1) FROM flags", "SELECT a FROM t WHERE or(a, and(b, c))")
	judge(t, config, "block", "SELECT a FROM t WHERE AND b")
}

func TestAnArgumentThatCannotBeJudgedBlocks(t *testing.T) {
	g := guardtest.Configure(t, sql.Setup, `{"argument":"query"}`)
	for _, arguments := range []string{`{"sql":"DROP TABLE pets"}`, `{"query":1}`, `{"query":"SELECT 1","Query":"DROP TABLE pets"}`} {
		at.Want(t, "block", g.ToolCall("db", arguments), arguments)
	}
}

func FuzzAnyQueryGetsAVerdict(f *testing.F) {
	for _, query := range append(at.Lines(f, "testdata/block.txt"), at.Lines(f, "testdata/pass.txt")...) {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		if got := guardtest.Configure(t, sql.Setup, "").ToolCall("db", map[string]string{"query": query}); got.Err != nil {
			t.Fatal(got.Err)
		}
	})
}
