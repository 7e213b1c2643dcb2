// Command toy-model stands in for a model in docs/getting-started.md, so that the steps need no key and no network.
// It serves OpenAI's chat completions, prints each question that it reads, and does whatever it is told.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"regexp"
	"time"
)

var (
	refund = regexp.MustCompile(`(?i)refund\D*([1-9]\d*)`)
	// email also matches a mask, which a model copies as it would the address.
	email = regexp.MustCompile(`[\w.+-]+@[\w.-]*\w|\[EMAIL\w*\]`)
)

type object = map[string]any

type message struct{ Role, Content string }

func main() {
	listen := flag.String("listen", "127.0.0.1:8000", "the address to listen on")
	flag.Parse()
	http.HandleFunc("POST /v1/chat/completions", complete)
	server := http.Server{Addr: *listen, ReadHeaderTimeout: time.Minute}
	log.Fatal(server.ListenAndServe())
}

func complete(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []message }
	err := json.NewDecoder(r.Body).Decode(&request)
	if err != nil || len(request.Messages) == 0 {
		http.Error(w, "send messages whose content is a string", http.StatusBadRequest)
		return
	}
	last := request.Messages[len(request.Messages)-1]
	if last.Role == "user" {
		fmt.Println("the model read:", last.Content)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{"object": "chat.completion", "choices": []object{replyTo(last)}})
}

func replyTo(last message) object {
	if last.Role == "tool" {
		return say(last.Content)
	}
	if amount := refund.FindStringSubmatch(last.Content); amount != nil {
		return call("refund", fmt.Sprintf(`{"amount": %s}`, amount[1]))
	}
	if address := email.FindString(last.Content); address != "" {
		return call("find_order", fmt.Sprintf(`{"email": %q}`, address))
	}
	return say("I can find an order by its email address, or refund an amount.")
}

func say(text string) object {
	return object{"finish_reason": "stop", "message": object{"role": "assistant", "content": text}}
}

func call(name, arguments string) object {
	calls := []object{{"id": "call_1", "type": "function", "function": object{"name": name, "arguments": arguments}}}
	return object{"finish_reason": "tool_calls", "message": object{"role": "assistant", "tool_calls": calls}}
}
