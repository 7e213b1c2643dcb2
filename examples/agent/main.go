// Command agent is a support agent on the official OpenAI client, guarded at all five stages.
// The client reads OPENAI_API_KEY and OPENAI_BASE_URL.
//
//	go run ./examples/agent "Please refund order 1001"
package main

import (
	"bufio"
	"context"
	"embed"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/openai/openai-go/v3"

	"github.com/guardrail/guardrail/host"
)

//go:embed guardrail.toml
var policy embed.FS

func main() {
	log.SetFlags(0)
	model := flag.String("model", "gpt-4o-mini", "the model's name")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal(`usage: agent [-model NAME] "QUESTION"`)
	}
	ctx := context.Background()
	guards, err := host.LoadFS(ctx, policy, "guardrail.toml", host.WithApprover(prompt(os.Stdin, os.Stderr)))
	if err != nil {
		log.Fatal(err)
	}
	a := agent{client: openai.NewClient(), model: *model, guards: guards, shop: &shop{}}
	answer, err := a.answer(ctx, strings.Join(flag.Args(), " "))
	guards.Close()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

// prompt asks at the terminal. Anything but yes is no.
func prompt(in io.Reader, out io.Writer) func(context.Context, host.Approval) (bool, error) {
	lines := bufio.NewScanner(in)
	return func(_ context.Context, a host.Approval) (bool, error) {
		// The model wrote the call, so %q keeps it from drawing on the terminal.
		fmt.Fprintf(out, "%s\n  %q\nApprove? [y/N] ", a.Reason, a.Subject)
		lines.Scan()
		reply := strings.ToLower(strings.TrimSpace(lines.Text()))
		return reply == "y" || reply == "yes", lines.Err()
	}
}
