package server_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func announcingTo(url string) (policy string) {
	settings := fmt.Sprintf("[server]\nwebhook = %q\nwebhook_secret_env = 'HOOK_SECRET'", url)
	return askRefunds + strings.Replace(keys, "[server]", settings, 1)
}

func TestANewApprovalIsAnnouncedOnceWithASignatureAndNoText(t *testing.T) {
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))
	t.Setenv("HOOK_SECRET", secret+"\n")
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		t.Fatal(err)
	}
	var attempts atomic.Int32
	var taken servertest.Buffer
	answered := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-answered
		body, _ := io.ReadAll(r.Body)
		if err := verifier.Verify(body, r.Header); err != nil || r.Header.Get("Webhook-Id") != gjson.GetBytes(body, "data.id").Str {
			t.Errorf("%v: %v %s", err, r.Header, body)
		}
		if attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(&taken, "%s\n", body)
	}))
	defer receiver.Close()
	s := servertest.Start(t, announcingTo(receiver.URL), servertest.Parrot)

	var id string
	for range 3 {
		id = askedID(t, s, refund(`{"why":"zebra"}`, said("user", "zebra")), acme)
		s.Do(chat, input(`call refund {"why":"zebra"}`), acme).Want(t, 400, id)
	}
	close(answered)
	eventually(t, "the retry", func() bool { return taken.String() != "" })
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	got := gjson.Get(taken.String(), "..#.[type,data.id,data.tenant,data.guard]").Raw
	if want := fmt.Sprintf(`[["approval.requested",%q,"acme","tools"]]`, id); got != want || attempts.Load() != 2 {
		t.Errorf("got %s in %d attempts, want %s", got, attempts.Load(), want)
	}
	servertest.Response{Body: taken.String()}.Lacks(t, "zebra", "refund")
}

func TestAStopRecordsTheAnnouncementsThatItGivesUp(t *testing.T) {
	t.Setenv("HOOK_SECRET", base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32))))
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	s := servertest.Start(t, announcingTo(receiver.URL), nil)
	id := askedID(t, s, refund("{}"), acme)
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	wantJSON(t, s.Audit.String(), `..#(event=="webhook_failed")#.approval_id`, fmt.Sprintf("[%q]", id))
}
