package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

// A message is the JSON of a prompt, and of a token.
type message struct {
	Text string `json:"text"`
}

// endMark is the data of the last event of a whole answer.
const endMark = "[DONE]"

var errCutShort = errors.New("the upstream's answer ended without " + endMark)

// An upstream answers a POST of a prompt with server-sent events.
type upstream struct {
	client *http.Client
	url    string
}

// complete sends one request for each subscription.
func (u upstream) complete(prompt string) flux.Flux[string] {
	request, err := http.NewRequest(http.MethodPost, u.url, bytes.NewReader(encode(prompt)))
	if err != nil {
		return flux.Error[string](err)
	}
	request.Header.Set("Content-Type", "application/json")
	return connect.Events(connect.Body(u.client, request), connect.MaxEventBytes(maxMessageBytes)).
		ConcatWith(flux.Error[connect.Event](errCutShort)).
		TakeWhile(func(e connect.Event) bool { return e.Data != endMark }).
		TryMap(decodeToken)
}

// isTransient reports whether the same request may fare better later.
func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*connect.StatusError](err); ok {
		return refusal.Code == http.StatusTooManyRequests || refusal.Code >= http.StatusInternalServerError
	}
	return !errors.Is(err, connect.ErrNotEventStream)
}

func encode(text string) []byte {
	encoded, _ := json.Marshal(message{text}) // a string always encodes
	return encoded
}

func decodeToken(_ context.Context, e connect.Event) (string, error) {
	var token struct{ Text *string }
	if err := json.Unmarshal([]byte(e.Data), &token); err != nil || token.Text == nil {
		return "", fmt.Errorf("the upstream sent %.100q, which is not a token", e.Data)
	}
	return *token.Text, nil
}

// asEvents is the form in which an upstream sends tokens, and so does the gateway.
func asEvents(tokens flux.Flux[string]) flux.Flux[connect.Event] {
	return tokens.Map(func(text string) connect.Event { return connect.Event{Data: string(encode(text))} }).
		ConcatWith(flux.Just(connect.Event{Data: endMark}))
}
