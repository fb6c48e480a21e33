package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func Example() {
	payments := resilience.NewBulkhead("payments", 8, time.Second)

	inspector := inspect.New(inspect.Guards(payments))
	defer inspector.Close()
	mux := http.NewServeMux()
	mux.Handle("/debug/millrace", inspector)

	ctx := inspector.Watch(context.Background())
	orders, err := flux.Range(1, 3).Name("orders").ToSlice(ctx)
	fmt.Println(orders, err)
	// Output: [1 2 3] <nil>
}

func (p *plant) request(method, target string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	p.ServeHTTP(response, httptest.NewRequest(method, target, nil))
	return response
}

func TestHandler(t *testing.T) {
	inPlant(t, "is read-only", func(t *testing.T, p *plant) {
		assert.Equal(t, http.StatusMethodNotAllowed, p.request("POST", "/").Code)
		assert.Equal(t, http.StatusBadRequest, p.request("GET", "/?format=xml").Code)
		page := p.request("GET", "/any/path")
		assert.Equal(t, http.StatusOK, page.Code)
		assert.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'")
	})
	inPlant(t, "has empty lists at first", func(t *testing.T, p *plant) {
		assert.Contains(t, p.request("GET", "/?format=json").Body.String(), `"pipelines":[]`)
	})
	inPlant(t, "escapes names and shows no element or error", func(t *testing.T, p *plant) {
		p.run(flux.Just("secret").TryMap(func(_ context.Context, s string) (int, error) { return 0, errors.New(s) }).Name("<b>\xff"), 0)
		assert.Nil(t, p.settled().Bottleneck)
		body := p.request("GET", "/?format=json").Body
		assert.NotContains(t, body.String(), "secret")
		assert.NotContains(t, body.String(), "<")
		var report inspect.Report
		require.NoError(t, json.Unmarshal(body.Bytes(), &report))
		assert.Equal(t, "<b>\ufffd", report.Pipelines[0].Name)
		assert.EqualValues(t, 1, report.Pipelines[0].Failed)
	})
	_, pattern := http.DefaultServeMux.Handler(httptest.NewRequest(http.MethodGet, "/debug/millrace", nil))
	assert.Empty(t, pattern, "importing registers nothing")
}

func TestWhatIsAPipeline(t *testing.T) {
	inPlant(t, "only what is named and watched", func(t *testing.T, p *plant) {
		_, _ = flux.Just(1).Name("unwatched").ToSlice(t.Context())
		p.run(flux.Range(0, 5).FlatMap(func(i int) mono.Mono[int] { return mono.Just(i).Name("inner") }, 2), 0)
		pipeline := p.settled()
		assert.Equal(t, "inner", pipeline.Name)
		assert.EqualValues(t, 5, pipeline.Started)
	})
	inPlant(t, "each stage once", func(t *testing.T, p *plant) {
		p.run(flux.Merge[int](flux.Range(0, 2).Tag("k", "v"), mono.Just(1).Checkpoint("c")).
			ContextWrite(func(ctx context.Context) context.Context { return ctx }).Name("p").Retry(1), 0)
		assert.Equal(t, []string{"Range", "Just", "Merge", "ContextWrite", "Retry", "Subscriber"}, operators(p.settled()))
	})
}

func TestMemoryIsBounded(t *testing.T) {
	inPlant(t, "as names come and go", func(t *testing.T, p *plant) {
		for i := range 1000 {
			_, _ = mono.Just(i).Name("request").Tag("id", strconv.Itoa(i)).Block(p.ctx)
		}
		time.Sleep(2 * time.Second)
		require.Len(t, p.Report().Pipelines, 100)
		assert.Equal(t, "900", p.Report().Pipelines[0].Tags["id"])
	})
	inPlant(t, "when too many run", func(t *testing.T, p *plant) {
		for i := range 103 {
			p.run(flux.Never[int]().Name(strconv.Itoa(i)), 0)
		}
		time.Sleep(2 * time.Second)
		assert.Len(t, p.Report().Pipelines, 100)
		assert.EqualValues(t, 3, p.Report().Unlisted)
	})
	inPlant(t, "as stages and time go by", func(t *testing.T, p *plant) {
		p.run(flux.Range(0, 1000).FlatMap(func(i int) mono.Mono[int] { return mono.Just(i).Name(strconv.Itoa(i)) }, 2).Name("p"), 0)
		time.Sleep(2 * time.Minute)
		pipeline := p.settled()
		assert.True(t, pipeline.Truncated)
		assert.Len(t, pipeline.Stages, 201)
		assert.Len(t, pipeline.History, 120)
		assert.EqualValues(t, 1000, stage(t, pipeline, "Subscriber").Emitted)
	})
	inPlant(t, "for it keeps no gauge of calls that ended, failed or were given up on", func(t *testing.T, p *plant) {
		type key struct{}
		value := new([1024]byte)
		kept := weak.Make(value)
		require.NoError(t, drain(context.WithValue(p.ctx, key{}, value), flux.Range(0, 300).FlatMap(func(i int) mono.Mono[int] {
			stubborn := mono.FromSupplier(func() int { time.Sleep(time.Duration(i%3) * time.Millisecond); return i })
			return stubborn.SubscribeOn(p.db).Name(strconv.Itoa(i % 40)).Timeout(1500 * time.Microsecond).OnErrorReturn(0)
		}, 2)))
		p.settled()
		runtime.GC()
		assert.Nil(t, kept.Value())
	})
	inPlant(t, "for it keeps nothing of a subscription", func(t *testing.T, p *plant) {
		element := new([1024]byte)
		kept := weak.Make(element)
		p.run(flux.Just(element).FlatMap(mono.Just[*[1024]byte], 2).Name("p"), time.Second)
		p.settled()
		runtime.GC()
		assert.Nil(t, kept.Value())
	})
}
