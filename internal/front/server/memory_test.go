package server_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const tight = "[[input]]\nguard = 'length'\nconfig.max_chars = 100_000_000\n[server]\nmax_memory = '64MiB'\nmax_body = '4MiB'\n"

// stall begins an upload, and sends no more of it.
func stall(t *testing.T, s *servertest.Server, length, sent int) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", check, length, strings.Repeat(" ", sent))
	return conn
}

func TestStalledUploadsLockNobodyOut(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, tight+"max_concurrent = 4\nclient_timeout = '1h'", nil)
	var begun []net.Conn
	for range 3 {
		stall(t, s, 4<<20, 3<<20)
		begun = append(begun, stall(t, s, 100, 1), stall(t, s, 4<<20, 1))
	}
	for _, size := range []int{10, 500 << 10, 3 << 20} {
		s.Do(check, input(strings.Repeat("x", size))).Want(t, 200, `"pass"`)
	}

	answers := make(chan string, len(begun))
	for _, conn := range begun {
		go func() {
			answer, _ := io.ReadAll(conn)
			answers <- string(answer)
		}()
	}
	if answer := <-answers; !strings.Contains(answer, " 408 ") {
		t.Errorf("with more uploads than places, one was told %q", answer)
	}
}

func TestACrowdOfLargeRequestsTakesTurns(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, tight, nil)
	body := input(strings.Repeat("x", 2<<20))
	var clients sync.WaitGroup
	for i := range 24 {
		clients.Go(func() {
			var sent io.Reader = strings.NewReader(body)
			if i%4 > 0 {
				// This hides the length.
				sent = io.MultiReader(sent)
			}
			res, err := http.Post(s.URL+"/v1/check", "", sent)
			if err != nil {
				t.Error(err)
				return
			}
			defer res.Body.Close()
			if res.StatusCode != http.StatusOK {
				t.Errorf("status %d", res.StatusCode)
			}
		})
	}
	clients.Wait()
}

func TestARequestIsAdmittedByWhatItHoldsAndNotByItsSize(t *testing.T) {
	s := servertest.Start(t, tight, nil)
	list := func(item string) string {
		return `{"stage":"input","messages":[{"role":"user","content":[` + strings.Repeat(item, 2<<20/len(item)) + `0]}]}`
	}
	s.Do(check, list(`0,`)).Want(t, 200, `"pass"`)
	s.Do(check, list(`{},`)).Want(t, 413, "raise max_memory")
	s.Do(check, list(`true,`)).Want(t, 400, "more than 262144 messages or parts")
}

func TestARequestThatWaitsForTheUpstreamGivesBackWhatItsChecksHeld(t *testing.T) {
	s := servertest.Start(t, strings.Replace(tight, "[server]", "[server]\nclient_timeout = '5s'", 1), neverEnding)
	// There is room to check two of these at once.
	body := strings.Replace(streamed, "hi", strings.Repeat("x", 1<<20), 1)
	for range 5 {
		res := s.Open(chat, body)
		t.Cleanup(func() { _ = res.Body.Close() })
		if res.StatusCode != http.StatusOK {
			t.Fatalf("status %d", res.StatusCode)
		}
	}
}

func TestARequestThatFindsNoRoomInTimeIsToldToTryAgain(t *testing.T) {
	guard, entered, open := gate()
	defer open()
	s := servertest.Start(t, gated+"[server]\nmax_memory = '64MiB'\nclient_timeout = '1s'", nil, guard)
	body := input(strings.Repeat("x", 2<<20))
	go func() {
		if res, err := http.Post(s.URL+"/v1/check", "", strings.NewReader(body)); err == nil {
			_ = res.Body.Close()
		}
	}()
	<-entered
	s.Do(check, body).Want(t, 429, "max_memory")
}
