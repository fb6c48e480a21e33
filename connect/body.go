package connect

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/millrace-go/millrace/internal/fault"
)

// A StatusError is a response whose status is not 2xx.
type StatusError struct {
	Code   int
	Header http.Header // Retry-After, for one

	request string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("connect: %s: status %d %s", e.request, e.Code, http.StatusText(e.Code))
}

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
		attempt := request.Clone(ctx)
		if attempt.Body, err = payload(ctx); err != nil {
			return nil, err
		}
		response, err := client.Do(attempt)
		if err != nil {
			return nil, err
		}
		if response.StatusCode/100 != 2 {
			response.Body.Close()
			// Credentials and the query stay out of the message, and so out of logs.
			return nil, &StatusError{response.StatusCode, response.Header, attempt.Method + " " + attempt.URL.Host + attempt.URL.EscapedPath()}
		}
		return response.Body, nil
	}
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
