//go:build browser

package inspect_test

import (
	"cmp"
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
)

var screenshot = flag.String("screenshot", "", "save a picture of the planted stalls in this file")

// browse returns the DOM of the page once it has polled a few times. $CHROMIUM names another browser.
func browse(t *testing.T, handler http.Handler, flags ...string) string {
	mux := http.NewServeMux()
	mux.Handle("/debug/millrace", handler)
	server := httptest.NewServer(mux)
	defer server.Close()
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir(), "--virtual-time-budget=2500", "--dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var log strings.Builder
	browser := exec.CommandContext(ctx, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(flags, server.URL+"/debug/millrace")...)
	browser.Stderr = &log
	dom, err := browser.Output()
	require.NoError(t, err, log.String())
	_, body, _ := strings.Cut(string(dom), "<body")
	body, _, _ = strings.Cut(body, `<script>"use strict"`)
	return body
}

func (p *plant) await(ready func(inspect.Pipeline) bool) {
	require.Eventually(p.t, func() bool { return slices.ContainsFunc(p.Report().Pipelines, ready) }, 30*time.Second, 50*time.Millisecond)
}

func TestBrowserNamesThePlantedStalls(t *testing.T) {
	p := newPlant(t)
	p.slowConsumer(time.Hour)
	p.fullScheduler(30 * time.Millisecond)
	p.exhaustedBulkhead(40 * time.Millisecond)
	p.await(func(p inspect.Pipeline) bool { return p.Silent > 5 })

	var flags []string
	if *screenshot != "" {
		p.await(func(p inspect.Pipeline) bool { return p.Silent > 16 })
		file, err := filepath.Abs(*screenshot)
		require.NoError(t, err)
		flags = []string{"--screenshot=" + file, "--window-size=1360,1045", "--hide-scrollbars"}
	}
	page := browse(t, p, flags...)
	for _, text := range []string{
		"1 stalled", "2 held back", "Bottleneck at Subscriber: no demand",
		`Bottleneck at SubscribeOn "query": queued on a scheduler`, `above the cap of scheduler "db"`,
		"Bottleneck at Guard: waiting for a permit", "<h3>payments</h3>",
	} {
		assert.Contains(t, page, text)
	}
	assert.Equal(t, 3, strings.Count(page, `<tr class="bottleneck"`))
	assert.Equal(t, 17, strings.Count(page, "<circle"), "one for each stage")
}

func TestBrowserKeepsNamesAsText(t *testing.T) {
	const markup = "<i>name</i>"
	p := newPlant(t)
	p.run(flux.Never[int]().Name(markup).Tag(markup, markup).Name(markup), 0)
	p.await(func(inspect.Pipeline) bool { return true })
	page := browse(t, p)
	assert.Contains(t, page, "<h2>&lt;i&gt;name&lt;/i&gt;</h2>")
	assert.NotContains(t, page, "<i>")
}

func TestBrowserSaysWhenTheDataIsOld(t *testing.T) {
	p := newPlant(t)
	var polls atomic.Int64
	page := browse(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" && polls.Add(1) > 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		p.ServeHTTP(w, r)
	}))
	assert.Contains(t, page, "No pipeline yet")
	assert.Contains(t, page, "No answer (HTTP 503)")
}
