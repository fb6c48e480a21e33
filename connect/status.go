package connect

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const statusBodyBytes = 4 << 10

// A StatusError is a response whose status is not 2xx.
type StatusError struct {
	Code   int
	Header http.Header
	Body   string // up to its first 4 KiB; the message leaves it out, since it may echo the request

	request string
}

// newStatusError closes the body of response. Cancel ends its request.
func newStatusError(request *http.Request, response *http.Response, cancel func()) *StatusError {
	defer responseBody{response.Body, cancel}.Close()
	start, _ := io.ReadAll(io.LimitReader(response.Body, statusBodyBytes))
	// Credentials and the query stay out of the message, and so out of logs.
	return &StatusError{response.StatusCode, response.Header, string(start), request.Method + " " + request.URL.Host + request.URL.EscapedPath()}
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("connect: %s: status %d %s", e.request, e.Code, http.StatusText(e.Code))
}

// RetryAfter returns the wait that the Retry-After header asks for, and whether
// there is a valid one. A date counts from the response's Date, so that the two
// clocks need not agree.
func (e *StatusError) RetryAfter() (time.Duration, bool) {
	value := e.Header.Get("Retry-After")
	if wait, ok := parseDuration(value, time.Second); ok {
		return wait, true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(e.Header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(0, until.Sub(now)), true
}

// parseDuration reads a count of units that is only digits. One that is too large saturates.
func parseDuration(digits string, unit time.Duration) (time.Duration, bool) {
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, false
	}
	count, _ := strconv.ParseUint(digits, 10, 64) // out of range, it is the largest
	return time.Duration(min(count, uint64(math.MaxInt64/unit))) * unit, true
}
