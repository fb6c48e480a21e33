package connect

import (
	"context"
	"io"
	"net/http"

	"github.com/millrace-go/millrace/internal/fault"
)

// Body sends request for each subscription, and reads the body of the response.
// The subscription's context takes the place of the request's own. A status other
// than 2xx is a [*StatusError].
//
// A request with a body can be sent again only if it has GetBody, which
// [http.NewRequest] sets for bodies in memory; otherwise that is [ErrConsumed].
func Body(client *http.Client, request *http.Request) Input {
	if err := fault.Check("Body").Given("client", client != nil).Given("request", request != nil).Err; err != nil {
		return func(context.Context) (io.ReadCloser, error) { return nil, err }
	}
	payload := payloadOf(request)
	return func(ctx context.Context) (_ io.ReadCloser, err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer func() {
			if err != nil {
				cancel()
			}
		}()
		attempt := request.Clone(ctx)
		if attempt.Body, err = payload(ctx); err != nil {
			return nil, err
		}
		events := eventRequestOf(ctx)
		events.prepare(attempt)
		response, err := client.Do(attempt) //nolint:bodyclose // responseBody does
		if err != nil {
			return nil, err
		}
		if response.StatusCode/100 != 2 {
			return nil, newStatusError(attempt, response, cancel)
		}
		if err := events.accept(response); err != nil {
			responseBody{response.Body, cancel}.Close()
			return nil, err
		}
		return responseBody{response.Body, cancel}, nil
	}
}

// A responseBody cancels its request first, or Close would try to read the rest.
type responseBody struct {
	io.ReadCloser
	cancel func()
}

func (b responseBody) Close() error {
	b.cancel()
	return b.ReadCloser.Close()
}

func payloadOf(request *http.Request) Input {
	switch {
	case request.Body == nil || request.Body == http.NoBody:
		return func(context.Context) (io.ReadCloser, error) { return http.NoBody, nil }
	case request.GetBody != nil:
		return func(context.Context) (io.ReadCloser, error) { return request.GetBody() }
	}
	return Reader(request.Body)
}
