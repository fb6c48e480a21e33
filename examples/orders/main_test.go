//go:build unix

package main

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestPayingChargesOnceAndNotifiesUnderOneTrace(t *testing.T) {
	t.Parallel()
	p := start(t)
	assert.JSONEq(t, `{"id":7,"cents":700,"status":"new"}`, p.get("/orders/7").body)
	first := p.send(http.MethodPost, p.url+"/orders/7/pay", "trace-7")
	assert.JSONEq(t, `{"id":7,"cents":700,"status":"paid","notices":[
		{"channel":"email","sent":true},{"channel":"sms","sent":true},{"channel":"push","sent":true}]}`, first.body)
	assert.Equal(t, "trace-7", first.header.Get(traceHeader))
	assert.JSONEq(t, `{"id":7,"cents":700,"status":"paid"}`, p.post("/orders/7/pay").body)
	assert.EqualValues(t, 1, p.stats().Guards["payment"].Admitted)

	var traced []string
	for _, line := range p.wait() {
		if line.Trace == "trace-7" {
			traced = append(traced, line.Msg+":"+line.Gateway)
		}
	}
	assert.ElementsMatch(t, []string{
		"gateway answered:payment", "stored:", "gateway answered:email", "gateway answered:sms", "gateway answered:push", "answered:",
	}, traced)
}

func TestRacingPaymentsNotifyOnce(t *testing.T) {
	t.Parallel()
	p := start(t)
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() { assert.Contains(t, p.post("/orders/1/pay").body, `"status":"paid"`) })
	}
	clients.Wait()
	assert.EqualValues(t, 1, p.stats().Guards["email"].Admitted)
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	p := start(t)
	for path, want := range map[string]int{
		"/orders/seven/pay":      http.StatusBadRequest,
		"/orders/5000/pay":       http.StatusNotFound,
		"/orders/1/notify/fax":   http.StatusNotFound,
		"/orders/1000/pay":       http.StatusPaymentRequired,
		"/orders/1%20OR%201/pay": http.StatusBadRequest,
	} {
		assert.Equal(t, want, p.post(path).code, path)
	}
	assert.EqualValues(t, 1, p.stats().Guards["payment"].Admitted, "a decline is not retried")
	assert.Regexp(t, usableTrace, p.send(http.MethodGet, p.url+"/orders/1", strings.Repeat("x y", 100)).header.Get(traceHeader))
	assert.Contains(t, p.send(http.MethodPut, p.admin+"/gateways/sms/latency/soon", "").body, "want a duration")
}

func TestPaymentRetriesThenFallsBackThenStopsCalling(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.setGateway("payment/failures/2")
	assert.Contains(t, p.post("/orders/1/pay").body, `"status":"paid"`)
	assert.EqualValues(t, 3, p.stats().Guards["payment"].Admitted)

	p.setGateway("payment/failures/100")
	for range 3 {
		assert.JSONEq(t, `{"id":2,"cents":200,"status":"pending"}`, p.post("/orders/2/pay").body)
	}
	guards := p.stats().Guards
	assert.Equal(t, "open", guards["payment circuit"].State)
	assert.EqualValues(t, 3+5, guards["payment"].Admitted)
	assert.Contains(t, p.get("/orders/2").body, `"status":"pending"`)
}

func TestASlowGatewayIsShedAndHurtsNoOther(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.setGateway("sms/latency/1h")
	codes := make([]int, 4*permitsPerGateway)
	var clients sync.WaitGroup
	for i := range codes {
		clients.Go(func() {
			a := p.post("/orders/1/notify/sms")
			if codes[i] = a.code; a.code == http.StatusServiceUnavailable {
				assert.Equal(t, "1", a.header.Get("Retry-After"))
				assert.Contains(t, a.body, `bulkhead \"sms\"`)
			}
		})
	}
	p.await("sms", func(_ int, admitted int64) bool { return admitted >= permitsPerGateway })
	assert.Equal(t, http.StatusOK, p.post("/orders/1/notify/email").code)
	assert.Contains(t, p.post("/orders/2/pay").body, `{"channel":"sms","sent":false},{"channel":"push","sent":true}`)
	clients.Wait()

	wanted := []int{http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	assert.Subset(t, wanted, codes)
	assert.Subset(t, codes, wanted)
	p.await("sms", func(inUse int, _ int64) bool { return inUse == 0 })
}

func TestSIGTERMLetsRequestsFinish(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.setGateway("payment/latency/400ms")
	inFlight := make(chan answer)
	go func() { inFlight <- p.post("/orders/1/pay") }()
	p.await("payment", func(_ int, admitted int64) bool { return admitted > 0 })
	p.signal()
	assert.Equal(t, 3, strings.Count((<-inFlight).body, `"sent":true`))
	log := p.wait()
	assert.Equal(t, "stopped", log[len(log)-1].Msg)
}

func TestTheAdminPortShowsPipelinesAndGuards(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.post("/orders/1/pay")
	admin := func(path string) string { return p.send(http.MethodGet, p.admin+path, "").body }
	metrics := admin("/metrics")
	assert.Contains(t, metrics, `millrace_guard="sms"`)
	assert.Contains(t, metrics, `"POST /orders/{id}/pay"`)
	assert.Contains(t, admin("/"), "<html")
	assert.Eventually(t, func() bool { return strings.Contains(admin("/?format=json"), "POST /orders/{id}/pay") },
		20*time.Second, 50*time.Millisecond)
	assert.Equal(t, http.StatusNotFound, p.get("/metrics").code)
}

func TestABadDatabaseURLIsReported(t *testing.T) {
	t.Parallel()
	cmd := command(t, "-database=postgres://user:secret@127.0.0.1:noport/orders")
	out, _ := cmd.CombinedOutput()
	assert.Equal(t, 1, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(out), "database: cannot parse")
	assert.NotContains(t, string(out), "secret")
}
