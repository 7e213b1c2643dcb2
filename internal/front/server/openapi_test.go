package server_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func TestAnswersMatchTheOpenAPIFile(t *testing.T) {
	s := servertest.Start(t, everyVerdict+keys, servertest.Parrot, chatty)
	file := s.Do("GET /openapi.json", "").Want(t, 200).Body
	parse := func(text string) any {
		v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:openapi", parse(file)); err != nil {
		t.Fatal(err)
	}
	matches := func(route, body, key string) string {
		res := s.Do(route, body, key)
		method, path, _ := strings.Cut(route, " ")
		if parts := strings.Split(path, "/"); len(parts) > 3 && parts[2] == "approvals" {
			parts[3] = "%7Bid%7D"
			path = strings.Join(parts, "/")
		}
		schema, err := compiler.Compile("urn:openapi#/paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + strings.ToLower(method) +
			"/responses/" + strconv.Itoa(res.Status) + "/content/application~1json/schema")
		if err == nil {
			err = schema.Validate(parse(res.Body))
		}
		if err != nil {
			t.Errorf("%s: %v", route, err)
		}
		return res.Body
	}
	for _, text := range []string{"acorn", "forbidden", "maybe", "crash"} {
		matches(check, input(text), acme)
		matches(chat, input(text), acme)
		matches(lite, `{"input_type":"request","texts":["`+text+`"]}`, acme)
	}
	matches(check, "{}", acme)
	matches("GET /v1/shadow", "", acme)
	matches("GET /readyz", "", acme)
	matches(decisions, "", acme)
	id := gjson.Get(matches("GET /v1/approvals", "", boss), "approvals.0.id").String()
	matches("GET /v1/reviewer", "", boss)
	matches("GET /v1/approvals/"+id, "", boss)
	matches("GET /v1/approvals/"+id+"/status", "", acme)
	matches("GET /v1/approvals/"+id+"/status", "", gateway)
	matches("POST /v1/approvals/"+id+"/approve", `{"note":"fine"}`, boss)
	matches("POST /v1/approvals/"+id+"/reject", "", boss)
}
