// Package modeltest stands in for model servers.
package modeltest

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Request is one that a Server received.
type Request struct {
	Path   string
	Header http.Header
	Body   gjson.Result
}

// Server records its requests.
type Server struct {
	URL      string
	mu       sync.Mutex
	requests []Request
}

// Answer returns the reply to a request's body: an http.HandlerFunc, a string of JSON, or a value to encode.
type Answer func(body gjson.Result) any

// New starts a server that closes with the test.
func New(t testing.TB, answer Answer) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		body := gjson.ParseBytes(data)
		s.mu.Lock()
		s.requests = append(s.requests, Request{r.URL.RequestURI(), r.Header, body})
		s.mu.Unlock()
		switch reply := answer(body).(type) {
		case http.HandlerFunc:
			reply(w, r)
		case string:
			_, _ = io.WriteString(w, reply)
		default:
			_ = json.NewEncoder(w).Encode(reply)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns what has arrived so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Always gives one reply to everything.
func Always(reply any) Answer { return func(gjson.Result) any { return reply } }

// Status is a reply with a status, a body and pairs of header names and values.
func Status(code int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

type object = map[string]any

// Classifier serves /predict with the labels "toxic" and "fine". It counts a token for each byte, and refuses over 512.
func Classifier(score func(text string) float64) Answer {
	return func(body gjson.Result) any {
		var results []any
		for _, input := range body.Get("inputs").Array() {
			text := input.Array()[0].String()
			if len(text)+2 > 512 || len(results) == 32 {
				return Status(http.StatusRequestEntityTooLarge, "")
			}
			p := score(text)
			labels := []object{{"label": "toxic", "score": p}, {"label": "fine", "score": 1 - p}}
			if p < 0.5 {
				slices.Reverse(labels)
			}
			results = append(results, labels)
		}
		if !body.Get("inputs").IsArray() {
			return results[0]
		}
		return results
	}
}

// Token is a generated token, with the probabilities of it and its rivals.
type Token struct {
	Text string
	Top  map[string]float64
}

// Completion is a chat reply. It has log-probabilities if tokens are given.
func Completion(text string, tokens ...Token) any {
	choice := object{"message": object{"role": "assistant", "content": text}, "logprobs": nil}
	var content []object
	for _, t := range tokens {
		top := []object{}
		for rival, p := range t.Top {
			top = append(top, object{"token": rival, "logprob": math.Log(p)})
		}
		content = append(content, object{"token": t.Text, "logprob": math.Log(max(t.Top[t.Text], 1e-9)), "top_logprobs": top})
		choice["logprobs"] = object{"content": content}
	}
	return object{"choices": []object{choice}}
}

// Chat serves /chat/completions with one reply if the last message holds the word, and another if not.
func Chat(word, with, without string) Answer {
	return func(body gjson.Result) any {
		if strings.Contains(body.Get("messages|@reverse|0.content").String(), word) {
			return Completion(with)
		}
		return Completion(without)
	}
}

// Judge is a Chat that finds a violation in a text that holds the word.
func Judge(word string) Answer { return Chat(word, `{"answer": "yes"}`, `{"answer": "no"}`) }

// Embedder serves /embeddings, last input first, with one dimension for each word and one for none of them.
func Embedder(words ...string) Answer {
	return func(body gjson.Result) any {
		var data []object
		for i, input := range body.Get("input").Array() {
			vector := []float64{0.1}
			for _, word := range words {
				vector = append(vector, float64(strings.Count(strings.ToLower(input.String()), word)))
			}
			data = append(data, object{"index": i, "embedding": vector})
		}
		slices.Reverse(data)
		return object{"data": data}
	}
}
