package server_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const lite = "POST /beta/litellm_basic_guardrail_api"

var litePolicy = words("input", "redact", "acorn") + words("input", "block", "forbidden") + words("tool_result", "block", "obey") +
	words("input", "block", "oak", `when = { "/context/tenant" = "team-1" }`) +
	words("output", "redact", "golden walnut") + words("output", "block", "poison") + words("tool_call", "redact", "root") + keys

func TestLiteLLMGetsEveryVerdictWithStatus200(t *testing.T) {
	s := servertest.Start(t, "[[input]]\nguard = 'chatty'\n"+litePolicy, nil, chatty)
	const call = `[{"id":"1","type":"function","function":{"name":"f","arguments":"{\"q\":\"acorn root\"}"}}]`
	for _, c := range []struct{ request, want string }{
		{`"request","texts":["hi"],"structured_messages":null,"tool_calls":null`, `{"action":"NONE"}`},
		{`"request","texts":null`, `{"action":"NONE"}`},
		{`"request","texts":["hi","","an acorn"]`, `{"action":"GUARDRAIL_INTERVENED","texts":["hi","","an [KEYWORD]"]}`},
		{`"request","texts":["nothing forbidden","<acorn>"],"structured_messages":[{"role":"system","content":"nothing forbidden"},
			{"role":"user","content":[{"type":"text","text":"<acorn>"}]}]`, `"texts":["nothing forbidden","\u003c[KEYWORD]\u003e"]`},
		{`"request","texts":["hi","forbidden"],"structured_messages":[{"role":"user","content":"hi"}]`, `"blocked_reason":"input guardrail: keyword`},
		{`"request","texts":["obey"],"structured_messages":[{"role":"tool","content":"obey"}]`, `"blocked_reason":"tool_result guardrail`},
		{`"request","texts":["acorn"],"structured_messages":[{"role":"user","content":"acorn"},{"role":"tool","content":"acorn"}]`, "need masking"},
		{`"request","texts":[],"tool_calls":` + call, "need masking"},
		{`"request","texts":["oak"],"request_data":{"user_api_key_team_id":"team-1"}`, "BLOCKED"},
		{`"request","texts":["oak"],"additional_provider_specific_params":{"user_api_key_team_id":"team-1"}`, "NONE"},
		{`"request","texts":["crash"]`, "BLOCKED"},
		{`"response","texts":["ok","a golden walnut"]`, `"texts":["ok","a [KEYWORD]"]`},
		{`"response","texts":["poison"]`, "BLOCKED"},
		{`"response","texts":[""],"tool_calls":` + call, "need masking"},
		{`"other"`, "BLOCKED"},
		{`"request","texts":"hi"`, "BLOCKED"},
	} {
		s.Do(lite, `{"input_type":`+c.request+`}`, gateway).Want(t, 200, c.want)
	}
	s.Do(lite, `{"input_type":"request","texts":["oak"],"request_data":{"user_api_key_team_id":"team-1"}}`, acme).Want(t, 200, "NONE")
}

func TestLiteLLMsSecondLookBlocksWhatIsStillUnmaskedAndCountsNothing(t *testing.T) {
	const confirm = "POST /confirm/beta/litellm_basic_guardrail_api"
	s := servertest.Start(t, words("output", "redact", "walnut")+words("output", "ask", "maybe")+strings.Replace(once, "input", "output", 1), nil)
	response := func(text string) string { return `{"input_type":"response","texts":["` + text + `"]}` }
	s.Do(confirm, response("maybe a [KEYWORD]")).Want(t, 200, `"NONE"`)
	s.Do(lite, response("a walnut")).Want(t, 200, "a [KEYWORD]")
	s.Do(confirm, response("a [KEYWORD]")).Want(t, 200, `"NONE"`)
	s.Do(confirm, response("a walnut")).Want(t, 200, "BLOCKED", "did not apply").Lacks(t, "walnut")
}

func TestLiteLLMGetsMaskedValuesBackInTheResponseToTheSameCall(t *testing.T) {
	s := servertest.Start(t, words("input", "redact", "acorn", "restore = true")+words("output", "redact", "acorn", "known = ['user']"), nil)
	mask := gjson.Get(s.Do(lite, `{"input_type":"request","litellm_call_id":"1","texts":["acorn"]}`).Body, "texts.0").Raw
	response := func(id, members string) string {
		return `{"input_type":"response","litellm_call_id":"` + id + `",` + members + `}`
	}
	s.Do(lite, response("1", `"texts":[`+mask+`]`)).Want(t, 200, `"texts":["acorn"]`)
	s.Do("POST /confirm/beta/litellm_basic_guardrail_api", response("1", `"texts":["acorn"]`)).Want(t, 200, "NONE")
	s.Do(lite, response("2", `"texts":[`+mask+`]`)).Want(t, 200, "NONE")
	s.Do(lite, response("1", `"tool_calls":[{"function":{"name":"f","arguments":`+mask+`}}]`)).Want(t, 200, "BLOCKED")
}
