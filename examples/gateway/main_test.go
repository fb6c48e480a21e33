package main

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
)

func TestAClientGetsTheAnswerOrTheReason(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, ask client) {
		r := newRig(t, patient, new(standIn).complete)
		complete := func(tenant, prompt string) (string, error) {
			defer r.awaitRelease(t, tenant)
			return join(ask(t.Context(), r, tenant, prompt))
		}
		for _, prompt := range []string{"one two three", "[DONE]", "a\r\n\ndata: [DONE]\n\n é"} {
			answer, err := complete("acme", prompt)
			assert.NoError(t, err)
			assert.Equal(t, prompt, answer)
		}

		answer, err := complete("acme", "broken off")
		assert.Error(t, err)
		assert.Equal(t, "broken off", answer)

		_, err = complete("acme", "busy")
		assertRefused(t, err, http.StatusServiceUnavailable, codes.Unavailable, 30*time.Second)
		_, err = complete("", "hello")
		assertRefused(t, err, http.StatusBadRequest, codes.InvalidArgument, 0)
		_, err = complete("acme", "")
		assertRefused(t, err, http.StatusBadRequest, codes.InvalidArgument, 0)
		_, err = complete("acme", strings.Repeat("x", maxMessageBytes))
		assertRefused(t, err, http.StatusRequestEntityTooLarge, codes.ResourceExhausted, 0)
	})
}

func TestATenantAtItsLimitIsRefusedAndNoOtherIs(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, ask client) {
		r := newRig(t, patient, new(standIn).complete)
		_, leave := begin(t, ask(t.Context(), r, "acme", "endless"))

		_, err := join(ask(t.Context(), r, "acme", "hello"))
		assertRefused(t, err, http.StatusTooManyRequests, codes.ResourceExhausted, time.Second)
		_, err = join(ask(t.Context(), r, "other", "hello"))
		assert.NoError(t, err)

		leave()
		r.awaitRelease(t, "acme")
		_, err = join(ask(t.Context(), r, "acme", "hello"))
		assert.NoError(t, err)
	})
}

func TestASilentUpstreamIsATimeout(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, ask client) {
		l := patient
		l.hedgeAfter, l.firstToken = 10*time.Millisecond, 50*time.Millisecond
		r := newRig(t, l, new(standIn).complete)
		_, err := join(ask(t.Context(), r, "acme", "silent"))
		assertRefused(t, err, http.StatusGatewayTimeout, codes.DeadlineExceeded, 0)
		r.awaitRelease(t, "acme")
	})
}

func TestAClientThatStallsLosesItsPermitWhileItIsStillConnected(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, ask client) {
		l := patient
		l.answer = 2 * time.Second
		r := newRig(t, l, new(flood).complete)
		next, _ := begin(t, ask(t.Context(), r, "acme", "endless"))
		r.awaitRelease(t, "acme")

		var err error
		for more := true; more && err == nil; {
			_, err, more = next()
		}
		assert.Error(t, err, "a part must not pass for the whole answer")
	})
}

func TestStoppingLetsAnAnswerFinish(t *testing.T) {
	overEachProtocol(t, func(t *testing.T, ask client) {
		r := newRig(t, patient, new(standIn).complete)
		var answer strings.Builder
		for token, err := range ask(t.Context(), r, "acme", "a b c d e") {
			require.NoError(t, err)
			r.stop()
			answer.WriteString(token)
		}
		assert.Equal(t, "a b c d e", answer.String())
	})
}

func TestABodyThatIsNotJSONIsExplained(t *testing.T) {
	w := httptest.NewRecorder()
	newRelay(upstream{}, patient).serveSSE(w, httptest.NewRequest(http.MethodPost, "/complete", strings.NewReader("hello")))
	assert.Equal(t, http.StatusBadRequest, w.Code)
	assert.Contains(t, w.Body.String(), `the body is not {"text": "a prompt"}`)
}

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"extra":              `unexpected argument "extra"`,
		"-per-tenant 0":      "must be positive",
		"-answer -1s":        "must be positive",
		"-upstream /no/host": "-upstream must be",
	} {
		_, err := parseFlags(flag.NewFlagSet("gateway", flag.ContinueOnError), strings.Fields(args))
		assert.ErrorContains(t, err, want)
	}
}

func TestAnAddressInUseIsNamed(t *testing.T) {
	taken := listen(t)
	defer taken.Close()
	assert.ErrorContains(t, run(t.Context(), config{limits: patient, sseAddress: "127.0.0.1:0", grpcAddress: taken.Addr().String()}), "-grpc: ")
}
