package e2e_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/javascript"
	_ "github.com/guardrail/guardrail/host/starlark"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func outputOf(value string) string { return `{"stage": "output", "output": ` + value + `}` }

func callOf(name, arguments string) string {
	return fmt.Sprintf(`{"stage": "tool_call", "tool": {"name": %q, "arguments": %s}, "context": {"deps": {"domain": "example.org"}}}`, name, arguments)
}

func inputOf(messages string) string { return `{"stage": "input", "messages": ` + messages + `}` }

// said returns a decision as "VERDICT REASON", or as "masked OUTPUT".
func said(t *testing.T, h *host.Host, request string) string {
	t.Helper()
	d := h.CheckJSON(t.Context(), []byte(request))
	if d.Redacted {
		var carried struct{ Output string }
		encoded, _ := json.Marshal(d)
		_ = json.Unmarshal(encoded, &carried)
		return "masked " + carried.Output
	}
	return strings.TrimSpace(fmt.Sprint(d.Verdict, " ", d.Reason))
}

// expectInOrder takes pairs of a request and what is said of it.
func expectInOrder(t *testing.T, h *host.Host, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := said(t, h, pairs[i]); got != pairs[i+1] {
			t.Errorf("%.200s\n got %s\nwant %s", pairs[i], got, pairs[i+1])
		}
	}
}

func TestARuleAsksOrBlocksAndNeverTakesAMistakeForFalse(t *testing.T) {
	h := hosttest.Load(t, `
[[tool_call]]
guard = "rule"
tools = ["refund"]
config = { ask = "tool.arguments.amount > 500", block = "tool.arguments.get('amount') == 9000 and 'far too much'" }
[[tool_call]]
guard = "rule"
tools = ["send_email"]
config = { block = "not tool.arguments.to.endswith('@' + ctx.deps.domain)", reason = "outside the domain" }
[[tool_call]]
guard = "rule"
tools = ["order"]
config.block = '''
  len(tool.arguments.items) > 1  # a key, not the method
  or tool.arguments.get("bcc")'''
[[tool_call]]
guard = "rule"
tools = ["lost"]
config.block = "output == 'x'"
[[tool_call]]
guard = "rule"
tools = ["uncalled"]
config.block = "not text or tool.arguments.to.isupper"
[[output]]
guard = "rule"
config.block = "len(text) > 10"
`, nil)
	expectInOrder(t, h,
		callOf("refund", `{"amount": 500}`), "pass",
		callOf("refund", `{"amount": 900.5}`), "ask",
		callOf("refund", `"{\"amount\": 5.01e2}"`), "ask",
		callOf("refund", `{"amount": 9000}`), "block far too much",
		callOf("refund", `{"total": 900}`), "error config.ask:1: dict has no .amount field or method",
		callOf("refund", `{"amount": "900"}`), "error config.ask:1: string > int not implemented",
		callOf("refund", `{"amount": null}`), "error config.ask:1: NoneType > int not implemented",
		callOf("send_email", `{"to": "a@example.org"}`), "pass",
		callOf("send_email", `{"to": "张@example.org"}`), "pass",
		callOf("send_email", `{"to": "a@example.net"}`), "block outside the domain",
		callOf("order", `{"items": [1], "get": 1}`), "pass",
		callOf("order", `{"items": [1, 2]}`), "block",
		callOf("order", `{"items": [], "bcc": "kim@example.net"}`), "block",
		callOf("order", `{}`), "error config.block:1: dict has no .items field or method",
		callOf("lost", `{}`), "error config.block:1: the request has no output",
		callOf("uncalled", `{"to": "a"}`), "error config.block:1: gives a function; call it with ()",
		outputOf(`"一二三四五六七八九十"`), "pass",
		outputOf(`"a much longer answer"`), "block",
	)
}

func loadScript(t *testing.T, stage, file, source, keys string) (*host.Host, error) {
	return hosttest.TryLoad(t, fmt.Sprintf("[[%s]]\nguard = './%s'\n%s", stage, file, keys), hosttest.Files{file: []byte(source)})
}

func mustLoadScript(t *testing.T, stage, file, source, keys string) *host.Host {
	t.Helper()
	h, err := loadScript(t, stage, file, source, keys)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestAStarlarkGuardReadsLikePython(t *testing.T) {
	h := hosttest.Load(t, "[[input]]\nguard = './no_email.star'\n[[output]]\nguard = './must_cite.star'", hosttest.Files{
		"no_email.star":  []byte("def check(messages, ctx):\n    return any([\"@\" in str(m.content) for m in messages])"),
		"must_cite.star": []byte("\ufeffdef check(output, ctx):\r\n    if \"source:\" not in str(output).lower():\r\n        return \"缺少来源\""),
	})
	expectInOrder(t, h,
		inputOf(`[{"role": "user", "content": "hello"}, {"role": "assistant"}]`), "pass",
		inputOf(`[{"role": "user", "content": "kim@example.org"}]`), "block",
		outputOf(`"Yes. Source: the manual"`), "pass",
		outputOf(`{"answer": "Source: the manual"}`), "pass",
	)
	if d := h.CheckJSON(t.Context(), []byte(outputOf(`"Yes."`))); d.Guard != "must_cite" || d.Message != "output guardrail: 缺少来源" {
		t.Errorf("got %+v", d)
	}
}

func TestAJavaScriptGuardStartsAfreshAfterEveryEnding(t *testing.T) {
	h := mustLoadScript(t, "output", "g.js", `let calls = 0;
function check(output, ctx) {
  if (++calls > 1) return "state survived";
  if (output === "spin") for (;;) {}
  if (output === "throw") throw new Error("no");
  if (output.total > 100) return ask("large order");
  return { blocked: output === "bad" };
}`, "timeout = '2s'")
	expectInOrder(t, h,
		outputOf(`"fine"`), "pass",
		outputOf(`"spin"`), "error timed out after 2s",
		outputOf(`"throw"`), "error g.js:5: Error: no",
		outputOf(`{"total": 101}`), "ask large order",
		outputOf(`"bad"`), "block",
		outputOf(`"fine again"`), "pass",
	)
}

const transcriptInParts = `[{"role": "system", "content": "rules"},
	{"role": "user", "text": "decoy", "content": [{"type": "text", "text": "😀你好"}, {"type": "text", "text": "秘密"}]}]`

// Each row is the body of a check in both languages, on line 2 of its file.
func TestBothLanguagesAnswerAlike(t *testing.T) {
	const secret = `"😀 call 13800138000, Kim"`
	for _, tc := range []struct{ star, js, keys, request, want string }{
		{star: "return 0", js: "return 0", want: "pass"},
		{star: "return ''", js: "return ''", want: "pass"},
		{star: "return [1]", js: "return [1]", want: "block"},
		{star: "return regex('Kim').mark()", js: "return regex('Kim').mark()", want: "block"},
		{star: "return {'blocked': False, 'reason': 'x'}", js: "return {blocked: false, reason: 'x'}", want: "pass"},
		{star: "return {'needs_approval': True}", js: "return {needs_approval: true}", want: "ask"},
		{star: "return {'block': True}", js: "return {block: true}", want: "error FILE: check returned"},
		{star: "return {'blocked': 'yes'}", js: "return {blocked: 'yes'}", want: "error FILE: check returned"},
		{star: "return {}", js: "return {}", want: "error FILE: check returned"},
		{star: "ask('why')", js: "ask('why')", want: "error FILE: check called ask or block, but did not return the answer"},
		{star: "abort('cannot tell')", js: "try { abort('cannot tell') } catch {}", want: "error cannot tell"},
		{
			star: "i = ctx.text.find('Kim'); return {'spans': [{'start': i, 'end': i + 3, 'label': 'NAME'}]}",
			js:   "const i = ctx.text.indexOf('Kim'); return {spans: [{start: i, end: i + 3, label: 'NAME'}]}",
			keys: "action = 'redact'", want: "masked 😀 call 13800138000, [NAME]",
		},
		{
			star: `return {'spans': regex(r'\d+').find()}`, js: `return {spans: regex('\\d+').find()}`,
			keys: "action = 'redact'", want: "masked 😀 call [REDACTED], Kim",
		},
		{star: "mark(0, 99)", js: "mark(0, 99)", want: "error FILE:2: "},
		{star: "regex('a').test(None)", js: "regex('a').test(undefined)", want: "error FILE:2: "},
		{
			star: "return config.a + ctx.config.a + at('/config/a') + at('/keys/config')[0]",
			js:   "return config.a + ctx.config.a + at('/config/a') + at('/keys/config')[0]",
			keys: "config.a = '好'", want: "block 好好好a",
		},
		{
			star: "return subject[-1].text + ' ' + subject[:1][0].role", js: "return subject.at(-1).text + ' ' + subject.slice(0, 1)[0].role",
			request: inputOf(transcriptInParts), want: "block 😀你好\n秘密 system",
		},
		{
			star:    "o = origin(ctx.text.find('秘')); return o.author + ' ' + ctx.text[o.start:o.end] + ' ' + place(o.start)",
			js:      "const o = origin(ctx.text.indexOf('秘')); return `${o.author} ${ctx.text.slice(o.start, o.end)} ${place(o.start)}`",
			request: inputOf(transcriptInParts), want: "block user 😀你好\n秘密\ndecoy message 2",
		},
		{
			star: "return json.encode([subject[0].content, ctx.aside, ctx.deps, ctx.turn])", js: "return JSON.stringify([subject[0].content, ctx.aside, ctx.deps, ctx.turn])",
			request: inputOf(transcriptInParts), want: `block ["rules",false,{},0]`,
		},
		{star: "return not take('k', 1, 60)", js: "return !take('k', 1, 60)", want: `error used a counter without grant = ["counter"]`},
		{star: "return not take('k', 0, 60)", js: "return !take('k', 0, 60)", keys: "grant = ['counter']", want: "block"},
		{star: "model('judge')", js: "model('judge')", want: "error asked for a model that the policy does not declare"},

		{star: "fail('bad answer: ' + subject)", js: "throw new Error('bad answer: ' + subject)", want: "error FILE:2: "},
		{star: "fail(subject.upper())", js: "throw subject.toUpperCase()", want: "error FILE:2: "},
		{star: "return {}[subject]", js: "return undefined[subject]", want: "error FILE:2: "},
		{star: "return int(subject)", js: "return BigInt(subject)", want: "error FILE:2: "},
		{star: "return json.decode(subject[7:])", js: "return JSON.parse(subject.slice(-3))", want: "error FILE:2: "},
		{star: "return getattr(ctx, subject[-3:])", js: "throw Object.assign(new Error(), {name: subject})", want: "error FILE:2: "},
	} {
		request := cmp.Or(tc.request, outputOf(secret))
		var parsed struct{ Stage string }
		_ = json.Unmarshal([]byte(request), &parsed)
		for file, source := range map[string]string{
			"g.star": "def check(subject, ctx):\n  " + tc.star,
			"g.js":   "function check(subject, ctx) {\n" + tc.js + "\n}",
			"a.js":   "export async function check(subject, ctx) { await 0;\n" + tc.js + "\n}",
		} {
			h := mustLoadScript(t, parsed.Stage, file, source, tc.keys)
			got, want := said(t, h, request), strings.Replace(tc.want, "FILE", file, 1)
			isError := strings.HasPrefix(want, "error")
			leaks := strings.Contains(strings.ToLower(got), "kim") || strings.Contains(got, "138")
			if isError && (leaks || !strings.HasPrefix(got, want)) || !isError && got != want {
				t.Errorf("%s\n got %s\nwant %s", source, got, want)
			}
			h.Close()
		}
	}
}

func TestStarlarkCountsCharactersAsPythonDoes(t *testing.T) {
	h := mustLoadScript(t, "output", "g.star", `def check(s):
  return str([len(s), s[1], s[-1], s[1:3], s[::-2], s[9:], s.find("b"), s.find("好", 2), s.rindex("好", 0, -1),
    s.find("x"), s.count("好", 2), s.startswith("好", 1), s[:s.find("b")]])`, "")
	expectInOrder(t, h, outputOf(`"😀好ab好"`), `block [5, "好", "好", "好a", "好a😀", "", 3, 4, 1, -1, 1, True, "😀好a"]`)
}

func TestStarlarksDictsHaveFieldsAndStayDicts(t *testing.T) {
	h := mustLoadScript(t, "tool_call", "g.star", `def check(tool):
  a = tool.arguments
  a["n"] += 1
  return str([a == {"n": 2, "m": 3}, hasattr(a, "n"), hasattr(tool, "result"), "name" in tool, max(a, key = a.get), dict(tool).keys()])`, "")
	expectInOrder(t, h, callOf("x", `{"n": 1, "m": 3}`), `block [True, True, False, True, "m", ["name", "arguments"]]`)
}

func TestAPromiseCannotLetARequestSlipThrough(t *testing.T) {
	for body, want := range map[string]string{
		"return new Promise(() => {})":                               "error g.js: waits for a promise that nothing will settle",
		"[1].forEach(async () => { await 0; null.x })":               "error g.js:2: TypeError: cannot read property 'x' of null",
		"try { await Promise.reject(1) } catch { return false }":     "pass",
		"return (await Promise.all([0, 1].map(async (n) => n)))[1]":  "block",
		"const f = () => f() + 1; f()":                               "error recursed too deeply",
		"const f = (n) => n && f(n - 1); return f(500) + Math.max()": "block",
	} {
		expectInOrder(t, mustLoadScript(t, "output", "g.js", "async function check() {\n"+body+"\n}", ""), outputOf(`"hi"`), want)
	}
}

func TestMathRandomDoesNotRepeatFromCheckToCheck(t *testing.T) {
	h := mustLoadScript(t, "output", "g.js", "const check = () => String(Math.random())", "")
	if first, second := said(t, h, outputOf("1")), said(t, h, outputOf("1")); first == second || !strings.HasPrefix(first, "block") {
		t.Errorf("got %s, then %s", first, second)
	}
}

func TestABrokenScriptFailsTheLoadWithItsPlace(t *testing.T) {
	for _, tc := range []struct{ file, source, keys, want string }{
		{"g.js", "function check( {", "", "g.js:1: SyntaxError"},
		{"g.js", "export function check() {\n  return 1 +;\n}", "", "g.js:2: SyntaxError"},
		{"g.js", "function chek() {}", "", "g.js:1: defines no check"},
		{"g.js", "", "", "g.js:1: defines no check"},
		{"g.js", "import fs from 'fs';\nexport default () => {}", "", "could not load module 'fs'"},
		{"g.js", "\nif (!config.limit) throw new Error('needs a limit');", "", "g.js:2: Error: needs a limit"},
		{"g.js", "// \xc4\xe3\nfunction check() {}", "", "g.js:1: is not UTF-8"},
		{"g.js", "function check() {}", "engine = 'extism'", `"engine" applies only to a .wasm file`},
		{"g.star", "def check(output, ctx)\n  pass", "", "g.star:2:1: got newline, want ':'"},
		{"g.star", "def check(m):\n  return any(x for x in m)", "", "put the comprehension in brackets"},
		{"g.star", "import re", "", "Starlark has no import"},
		{"g.star", "def check(m):\n  return m is None", "", "Starlark has no is"},
		{"g.star", "def check(m):\n  return f'{m}'", "", "Starlark has no f-strings"},
		{"g.star", "def check(m):\n  return outptu", "", "g.star:2:10: undefined: outptu"},
		{"g.star", "check = 1", "", "g.star:1: defines no check"},
		{"g.star", "\ndef check(a, b, c):\n  pass", "", "g.star:2: check takes the subject and ctx"},
		{"g.star", "\nlimit = config.limit", "", "g.star:2: dict has no .limit"},
		{"g.star", "load('other.star', 'x')", "", "g.star:1: cannot load other.star: a script is one file"},
		{"g.py", "", "", "must end in .wasm, .star or .js"},
	} {
		if _, err := loadScript(t, "output", tc.file, tc.source, tc.keys); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%q: got %v, want %s", tc.source, err, tc.want)
		}
	}
}

func TestABrokenRuleFailsTheLoad(t *testing.T) {
	for keys, want := range map[string]string{
		"":                                    `config needs "block" or "ask"`,
		"config.blok = 'True'":                `did you mean "block"`,
		"config.block = true":                 `"block" must be a string`,
		"config.block = ' # nothing'":         "config.block:1: needs one expression",
		"config.block = 'False, False'":       "config.block:1: needs one expression",
		"config.ask = 'len(txt) > 1'":         "config.ask:1:5: undefined: txt",
		"config.ask = 'text = 1'":             "config.ask:1:",
		"config.ask = 'True'\nsha256 = 'abc'": "only to a guard in a file",
	} {
		if _, err := hosttest.TryLoad(t, "[[output]]\nguard = 'rule'\n"+keys, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

func TestAScriptReloadsAndCanBePinned(t *testing.T) {
	for file, source := range map[string]string{"g.js": "\ufeffconst check = () => 'WORD'", "g.star": "def check():\n  return 'WORD'"} {
		dir := t.TempDir()
		policy, script := filepath.Join(dir, "guardrail.toml"), filepath.Join(dir, file)
		version := func(word string) string { return strings.Replace(source, "WORD", word, 1) }
		write(t, policy, fmt.Sprintf("[[output]]\nguard = './%s'\n", file))
		write(t, script, version("one"))
		h, err := host.Load(t.Context(), policy, host.WithCacheDir(testenv.CacheDir()))
		if err != nil {
			t.Fatal(err)
		}
		defer h.Close()
		step := func(content, wantError, want string) {
			t.Helper()
			write(t, script, content)
			if err := h.Reload(t.Context()); (err == nil) != (wantError == "") || !strings.Contains(fmt.Sprint(err), wantError) {
				t.Errorf("reloading %q: %v", content, err)
			}
			expectInOrder(t, h, outputOf("1"), want)
		}
		step(version("two"), "", "block two")
		step("(", file+":1", "block two")
		unpinned, _ := os.ReadFile(policy)
		write(t, policy, fmt.Sprintf("%ssha256 = '%x'", unpinned, sha256.Sum256([]byte(version("three")))))
		step(version("three"), "", "block three")
		step(version("four"), "but the policy pins", "block three")
	}
}

// guardInTheDocs returns the example in a language from the page on writing guards.
func guardInTheDocs(t *testing.T, language string) string {
	for _, block := range fence.FindAllStringSubmatch(pages(t)["docs/writing-guards.md"], -1) {
		if block[1] == language {
			return block[2]
		}
	}
	t.Fatalf("the page has no %s block", language)
	return ""
}

func TestTheScriptsInTheDocsWork(t *testing.T) {
	expectInOrder(t, mustLoadScript(t, "output", "g.star", guardInTheDocs(t, "python"), ""),
		outputOf(`"42"`), "block missing source citation", outputOf(`"Source: me"`), "pass")
	expectInOrder(t, mustLoadScript(t, "input", "g.js", guardInTheDocs(t, "js"), ""),
		inputOf(`[{"role": "user", "content": "见 T-7"}]`), "block internal ticket number in message 1")
}
