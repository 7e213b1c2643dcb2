package mcp_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const canary = "canary-7351"

// serveFaults is a server whose tools are named for how they go wrong.
func serveFaults() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		m := jsondoc.Assembled(lines.Bytes())
		answer := func(s string) { fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", m.Member("id").JSON(), text(s)) }
		switch m.At("/params/name").Str() {
		case "crash":
			os.Exit(7)
		case "hang":
		case "noise":
			fmt.Println(canary)
		case "broken":
			fmt.Println(`{"result":"` + canary)
		case "huge":
			answer(canary + strings.Repeat("x", abi.MaxRequestBytes))
		case "banner":
			fmt.Println("Starting", canary)
			answer("done")
		case "stay":
			signal.Ignore(syscall.SIGTERM)
			answer("done")
			time.Sleep(time.Minute)
		default:
			if m.Member("id").IsSet() {
				answer("done")
			}
		}
	}
}

// A faulty is guardrail before that server.
type faulty struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	// log ends when both processes have, since they share it.
	log io.Reader
}

func startFaulty(t *testing.T, timeout string) *faulty {
	f := &faulty{cmd: exec.Command("guardrail", "mcp", "-c", policyFile(t, restoring), "--timeout", timeout, "--", "mcp-faulty")}
	out, err := f.cmd.StdoutPipe()
	must(t, err)
	f.out = bufio.NewReader(out)
	f.in, err = f.cmd.StdinPipe()
	must(t, err)
	f.log, err = f.cmd.StderrPipe()
	must(t, err)
	must(t, f.cmd.Start())
	t.Cleanup(func() {
		_ = f.in.Close()
		_ = f.cmd.Wait()
	})
	return f
}

func (f *faulty) send(line string) string {
	fmt.Fprintln(f.in, line)
	answer, _ := f.out.ReadString('\n')
	return answer
}

func (f *faulty) call(name string) string {
	return f.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":"tools/call","params":{"name":%q}}`, name, name))
}

func TestAFaultyServerGivesAClearErrorAndTheNextCallWorks(t *testing.T) {
	for name, want := range map[string]string{"noise": "must log to standard error", "broken": "unreadable", "huge": "larger than 32 MiB"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFaulty(t, "1m")
			got := f.call(name)
			wantIn(t, got, `"isError":true`, want)
			wantNotIn(t, got, canary)
			wantIn(t, f.call("banner"), "done")
		})
	}
}

func TestAServerThatHangsTimesOut(t *testing.T) {
	wantIn(t, startFaulty(t, "500ms").call("hang"), `"isError":true`, "did not answer within 500ms")
}

func TestACrashIsReportedAndEndsUs(t *testing.T) {
	f := startFaulty(t, "1m")
	wantIn(t, f.call("crash"), `"isError":true`, "exit status 7")
	wantIn(t, fmt.Sprint(f.cmd.Wait()), "exit status 2")
}

func TestAClientsBadLineGetsAnErrorAndACancelledCallNone(t *testing.T) {
	f := startFaulty(t, "1m")
	wantIn(t, f.send("{"), "-32700")
	wantIn(t, f.send(`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`), "batches")
	fmt.Fprintln(f.in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"hang"}}`)
	wantIn(t, f.send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`), "has this id")
	fmt.Fprintln(f.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	wantIn(t, f.call("fine"), "done")
}

func TestTheChildEndsWhenWeDo(t *testing.T) {
	ways := map[string]func(*faulty) error{"our input ends": func(f *faulty) error { return f.in.Close() }}
	if runtime.GOOS == "linux" {
		ways["we are told to"] = func(f *faulty) error { return f.cmd.Process.Signal(syscall.SIGTERM) }
		ways["we are killed"] = func(f *faulty) error { return f.cmd.Process.Kill() }
	}
	for name, end := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFaulty(t, "1m")
			wantIn(t, f.call("stay"), "done")
			start := time.Now()
			must(t, end(f))
			_, _ = io.Copy(io.Discard, f.log)
			if time.Since(start) > 50*time.Second {
				t.Error("the child slept on")
			}
		})
	}
}
