package service

import (
	"bufio"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
)

const p99 measure.Metric = "µs at p99"

// Routes puts each route under the same load on loopback: 32 clients that each
// wait for one answer before the next request. An element is a request. The
// clients run in this process, so both figures for CPU include them.
func Routes() []measure.Case {
	const paidOrder = `{"id":%d,"cents":%d,"status":"paid","notices":[` +
		`{"channel":"email","sent":true},{"channel":"sms","sent":true},{"channel":"push","sent":true}]}`
	return []measure.Case{
		route(1, findRoute, "GET /orders/%d", func(id int) string { return fmt.Sprintf(`{"id":%d,"cents":%d,"status":"new"}`, id, 100*id) }),
		route(2, payRoute, "POST /orders/%d/pay", func(id int) string { return fmt.Sprintf(paidOrder, id, 100*id) }),
		route(3, notifyRoute, "POST /orders/%d/notify/sms", func(int) string { return `{"channel":"sms","sent":true}` }),
	}
}

func route(row int, title, requestFormat string, answer func(id int) string) measure.Case {
	const twinName = "errgroup, failsafe-go"
	var ours, theirs *httptest.Server
	return measure.Case{
		Row: row, Title: title, Elements: 1e4,
		Setup: func(int) (func() error, error) {
			service := newPipelines()
			ours, theirs = httptest.NewServer(service.routes()), httptest.NewServer(newTwin().routes())
			return func() error {
				ours.Close()
				theirs.Close()
				service.close()
				return nil
			}, nil
		},
		Checksum: work.SumOf(func(id int) int { return int(crc32.ChecksumIEEE([]byte(answer(id) + "\n"))) }),
		Metrics:  []measure.Metric{measure.CPU, p99, measure.Allocs},
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) { return load(t, ours, requestFormat) }),
			measure.Library(twinName, func(t *measure.Trial) (int, error) { return load(t, theirs, requestFormat) }),
		},
		Targets: []measure.Target{measure.Within(1, measure.CPU, twinName), measure.Within(1, p99, twinName)},
	}
}

// load writes to connections itself, because an http.Client would cost more than the service.
func load(t *measure.Trial, server *httptest.Server, requestFormat string) (int, error) {
	requestFormat += " HTTP/1.1\r\nHost: localhost\r\n\r\n"
	latencies := make([]float64, t.N)
	sum, err := work.Requests(t.Ctx, work.Clients, work.Clients, func(ctx context.Context, client int) (sum int, _ error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		responses := bufio.NewReader(conn)
		for id := client; id < t.N; id += work.Clients {
			start := time.Now()
			if _, err := fmt.Fprintf(conn, requestFormat, id); err != nil {
				return 0, err
			}
			body, err := readBody(responses)
			if err != nil {
				return 0, err
			}
			latencies[id] = float64(time.Since(start).Microseconds())
			sum += int(crc32.ChecksumIEEE(body))
		}
		return sum, nil
	})
	t.Report(p99, measure.Quantile(latencies, 0.99))
	return sum, err
}

func readBody(responses *bufio.Reader) ([]byte, error) {
	response, err := http.ReadResponse(responses, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}
