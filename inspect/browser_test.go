//go:build browser

package inspect_test

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
)

var screenshot = flag.String("screenshot", "", "save a picture of the planted stalls in this file")

// record plays an incident in virtual time, and returns the reports that it picks.
func record(t *testing.T, incident func(*shop) []inspect.Report) (reports []inspect.Report) {
	synctest.Test(t, func(t *testing.T) { reports = incident(newShop(t)) })
	return reports
}

// A tab shows the real page, with reports that the test chooses.
type tab struct {
	*browser
	t       *testing.T
	server  *httptest.Server
	respond atomic.Pointer[http.HandlerFunc] // to a request for the JSON
}

func (b *browser) open(t *testing.T, report inspect.Report) *tab {
	inspector := inspect.New()
	t.Cleanup(inspector.Close)
	tab := &tab{browser: b, t: t}
	tab.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			inspector.ServeHTTP(w, r)
		} else {
			(*tab.respond.Load())(w, r)
		}
	}))
	t.Cleanup(tab.stop)
	tab.serve(report)
	b.emulate(t, 1360, 900, "light")
	b.call[struct{}](t, "Page.navigate", params{"url": tab.server.URL + "/debug/millrace"})
	tab.awaitStatus("Live")
	return tab
}

func (tab *tab) stop() {
	tab.server.CloseClientConnections()
	tab.server.Close()
}

func (tab *tab) answer(respond http.HandlerFunc) { tab.respond.Store(&respond) }

// serve gives the report a later time at each request, as a running inspector does.
func (tab *tab) serve(report inspect.Report) {
	var requests atomic.Int64
	tab.answer(func(w http.ResponseWriter, _ *http.Request) {
		renewed := report
		renewed.Time = report.Time.Add(time.Duration(requests.Add(1)))
		_ = json.MarshalWrite(w, renewed)
	})
}

// show returns once the page has drawn the report.
func (tab *tab) show(report inspect.Report) {
	tab.serve(report)
	tab.await(tab.t, fmt.Sprintf(`Date.parse(shown) === %d`, report.Time.UnixMilli()))
}

func (tab *tab) awaitStatus(prefix string) {
	tab.await(tab.t, fmt.Sprintf(`$("#status")?.innerText.startsWith(%q)`, prefix))
}

func (tab *tab) expect(selector string, texts ...string) {
	tab.t.Helper()
	for _, text := range texts {
		assert.Contains(tab.t, tab.text(tab.t, selector), text, selector)
	}
}

// coloured returns how many visible nodes have the tone, as the light scheme shows it.
func (tab *tab) coloured(rgb string) int {
	return tab.eval[int](tab.t, fmt.Sprintf(`$$("body *").filter(node => node.checkVisibility()).map(node => getComputedStyle(node))
		.filter(style => [style.color, style.backgroundColor].includes(%q)).length`, rgb))
}

const red, green = "rgb(181, 33, 24)", "rgb(20, 108, 53)"

func TestBrowser(t *testing.T) {
	b := newBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"names the planted stalls":         namesThePlantedStalls,
		"shows errors until they are over": showsErrorsUntilTheyAreOver,
		"blames the slow guard":            blamesTheSlowGuard,
		"shows times, stalls and lag":      showsTimesStallsAndLag,
		"follows a breaker":                followsABreaker,
		"keeps cards in place":             keepsCardsInPlace,
		"keeps what the reader is doing":   keepsWhatTheReaderIsDoing,
		"says when it is not live":         saysWhenItIsNotLive,
		"waits for traffic":                waitsForTraffic,
		"can be read":                      canBeRead,
		"keeps names as text":              keepsNamesAsText,
	} {
		t.Run(name, func(t *testing.T) { test(t, b) })
	}
}

func plantedStalls(s *shop) []inspect.Report {
	s.slowConsumer(time.Hour)
	s.fullScheduler(30*time.Millisecond + time.Microsecond)
	s.exhaustedBulkhead(40*time.Millisecond + time.Microsecond)
	return []inspect.Report{s.after(20 * time.Second)}
}

func namesThePlantedStalls(t *testing.T, b *browser) {
	tab := b.open(t, record(t, plantedStalls)[0])
	tab.expect("#summary", "1 stalled", "2 held back", `bulkhead "payments" is full`, `scheduler "db" is full`)
	tab.expect(".verdict", "Bottleneck at Subscriber (row 4): no demand",
		`Bottleneck at SubscribeOn "query" (row 3): queued on a scheduler`, `Bottleneck at Guard "payments" (row 4): waiting for a permit`)
	tab.expect("main .warning", `above the cap of scheduler "db"`)
	tab.expect("main .limiter h3", "payments", "db")
	assert.Equal(t, "4\n4\n3", b.text(t, "tr.bottleneck .row"))
	assert.Equal(t, 17, b.eval[int](t, `$$("circle").length`), "one for each stage")
}

func blamesTheSlowGuard(t *testing.T, b *browser) {
	tab := b.open(t, record(t, func(s *shop) []inspect.Report {
		s.sms.latency.Store(int64(2 * time.Second))
		return []inspect.Report{s.serve(25, 6, s.get(), s.pay())}
	})[0])
	tab.expect("main > .bad:first-child .verdict", `Bottleneck at Guard "sms"`, "16 in progress", `Errors arise at Timeout above Guard "sms"`)
	assert.NotContains(t, b.text(t, "header, .verdict"), "push")
	assert.Equal(t, "sms", b.text(t, "main .limiter h3"))
}

func showsTimesStallsAndLag(t *testing.T, b *browser) {
	report := record(t, func(s *shop) []inspect.Report {
		s.exhaustedBulkhead(30*time.Millisecond + time.Microsecond)
		s.unreadGroups(make(chan struct{}))
		s.stuckFlow()
		return []inspect.Report{s.after(10 * time.Second)}
	})[0]
	tab := b.open(t, report)
	tab.expect("main > .bad:first-child .verdict", "Suspected stall at GroupBy (row 3)")
	tab.expect(".calls tbody", "FlatMap charge (row 6)\t60 ms\t60 ms\t30 ms\t30 ms")
	tab.expect(".lag", "50 read and not committed")
}

func showsErrorsUntilTheyAreOver(t *testing.T, b *browser) {
	reports := record(t, func(s *shop) []inspect.Report {
		s.email.down.Store(true)
		s.payment.latency.Store(int64(2 * time.Second))
		s.serve(40, 1, s.pay())
		s.payment.latency.Store(0)
		failing := s.serve(20, 20, s.get(), s.notify())
		s.email.down.Store(false)
		s.serve(20, 2, s.notify(), s.pay())
		return []inspect.Report{failing, s.after(2 * time.Minute)}
	})
	tab := b.open(t, reports[0])
	tab.expect("#summary", "1 failing")
	tab.expect("main > .bad:first-child", "notify", `Errors arise at FromFunc above Guard "email" (row 3): 20.1/s`, "20.1/s failing")
	assert.Positive(t, tab.coloured(red))
	tab.show(reports[1])
	tab.expect("aside", "Rejected 0 in the last 10 s")
	assert.Zero(t, tab.coloured(red))
}

func followsABreaker(t *testing.T, b *browser) {
	reports := record(t, func(s *shop) []inspect.Report {
		s.payment.down.Store(true)
		open := s.serve(20, 3, s.get(), s.notify(), s.pay())
		s.payment.down.Store(false)
		return []inspect.Report{open, s.serve(20, 15, s.pay())}
	})
	tab := b.open(t, reports[0])
	tab.expect("header .bad", "1 circuit open", `Breaker "circuit" is open`)
	tab.expect("main > .bad:first-child", "pay", `Breaker "circuit" is open`)
	assert.Less(t, b.eval[float64](t, `$("main .limiter.bad").getBoundingClientRect().bottom`), 500.0)
	tab.show(reports[1])
	tab.expect("header", `Breaker "circuit" closed at`)
	tab.expect(".verdict", `Breaker "circuit" closed at`)
	assert.Zero(t, tab.coloured(red))
}

func keepsCardsInPlace(t *testing.T, b *browser) {
	reports := record(t, func(s *shop) (reports []inspect.Report) {
		for range 28 {
			reports = append(reports, s.serve(30, 1, s.get(), s.notify(), s.pay()))
		}
		return reports[1:]
	})
	b.open(t, reports[0])
	all, err := json.Marshal(reports)
	require.NoError(t, err)
	layouts := b.eval[[]string](t, `[...new Set(`+string(all)+`.map(report => {
		render(report);
		return $$("main > .card").map(card => card.querySelector(".head").innerText + card.offsetTop).join();
	}))]`)
	require.Len(t, layouts, 1)
	assert.Equal(t, 3, strings.Count(layouts[0], "flowing"))
}

func keepsWhatTheReaderIsDoing(t *testing.T, b *browser) {
	reports := record(t, func(s *shop) []inspect.Report {
		calm, later := s.serve(20, 2, s.get(), s.notify()), s.serve(10, 2, s.get(), s.notify())
		s.email.down.Store(true)
		return []inspect.Report{calm, later, s.serve(20, 3, s.get(), s.notify())}
	})
	tab := b.open(t, reports[0])
	b.emulate(t, 600, 900, "light")
	b.eval[bool](t, `window.announcements = 0;
		new MutationObserver(() => announcements++).observe($("[role=status]"), { subtree: true, childList: true, characterData: true });
		$$(".graph").forEach(graph => { graph.scrollLeft = 120 });
		$$(".graph")[1].focus();
		getSelection().selectAllChildren($$("main h2")[1]);
		true`)
	for _, report := range reports[1:] {
		tab.show(report)
		assert.Equal(t, "notify; Stages of notify; 120,120",
			b.eval[string](t, `[getSelection(), document.activeElement.ariaLabel, $$(".graph").map(graph => graph.scrollLeft)].join("; ")`))
	}
	assert.Equal(t, "notify\nget", b.text(t, "main h2"), "even though the card moved")
	assert.Zero(t, b.eval[int](t, `announcements`))
	assert.Zero(t, b.eval[int](t, `$$("[role=status] #clock, #clock[role], [aria-live]").length`))
}

func saysWhenItIsNotLive(t *testing.T, b *browser) {
	report := record(t, func(s *shop) []inspect.Report { return []inspect.Report{s.serve(20, 2, s.get())} })[0]
	tab := b.open(t, report)
	click := func() { b.eval[bool](t, `$("#pause").click(), true`) }
	expectNotLive := func(why string) {
		tab.awaitStatus("Not live: " + why)
		assert.Zero(t, tab.coloured(green), why)
	}
	expectLive := func() {
		tab.serve(report)
		tab.awaitStatus("Live")
		assert.Positive(t, tab.coloured(green))
	}
	assert.Less(t, b.eval[int](t, `STALE_MS + POLL_MS`), 3001)

	click()
	expectNotLive("paused")
	click()
	expectLive()

	tab.answer(func(w http.ResponseWriter, _ *http.Request) { _ = json.MarshalWrite(w, report) })
	expectNotLive("no new sample")
	expectLive()

	released := make(chan struct{})
	tab.answer(func(http.ResponseWriter, *http.Request) { <-released })
	expectNotLive("no new sample")
	close(released)
	expectLive()

	tab.answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	expectNotLive("no answer (HTTP 503)")
	expectLive()

	tab.stop()
	expectNotLive("no answer")
}

func waitsForTraffic(t *testing.T, b *browser) {
	b.open(t, record(t, func(s *shop) []inspect.Report { return []inspect.Report{s.Report()} })[0])
	assert.Equal(t, "Pipelines appear when they run. None has run yet.", b.text(t, "main"))
}

// worstContrast is the least WCAG ratio between a scheduler's name, in each of the colours, and what is behind it.
const worstContrast = `
	const pen = new OffscreenCanvas(1, 1).getContext("2d");
	const luminance = colour => {
		pen.fillStyle = colour;
		pen.fillRect(0, 0, 1, 1);
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255).map(v => v <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4);
		return .2126 * r + .7152 * g + .0722 * b + .05;
	};
	Math.min(...$$(".hued").flatMap(node => [...Array(HUES).keys()].map(hue => {
		node.style.setProperty("--hue", "var(--hue" + hue + ")");
		const ratio = luminance(getComputedStyle(node).color) / luminance(getComputedStyle(node.closest("tr, .card")).backgroundColor);
		return Math.max(ratio, 1 / ratio);
	})))`

func canBeRead(t *testing.T, b *browser) {
	b.open(t, record(t, plantedStalls)[0])
	if *screenshot != "" {
		b.emulate(t, 1360, b.eval[int](t, `document.body.scrollHeight`), "light")
		require.NoError(t, os.WriteFile(*screenshot, b.call[struct{ Data []byte }](t, "Page.captureScreenshot", params{}).Data, 0o600))
	}
	for _, scheme := range []string{"light", "dark"} {
		b.emulate(t, 600, 900, scheme)
		assert.GreaterOrEqual(t, b.eval[float64](t, worstContrast), 4.5, scheme)
	}
	assert.Equal(t, []string{"Range", "no demand"}, b.eval[[]string](t, `
		$(".graph").scrollLeft = 10000;
		[$(".stage"), $("tbody td:last-child")].map(node => {
			const { x, y, width, height } = node.getBoundingClientRect();
			return document.elementFromPoint(x + width / 2, y + height / 2)?.innerText;
		})`), "the name and the last column are both in sight")
	assert.LessOrEqual(t, b.eval[int](t, `document.documentElement.scrollWidth`), 600)
}

func keepsNamesAsText(t *testing.T, b *browser) {
	const markup = `<i>"name"</i>`
	tab := b.open(t, record(t, func(s *shop) []inspect.Report {
		s.run(flux.Never[int]().Name(markup).Tag(markup, markup).Name(markup), 0)
		return []inspect.Report{s.after(2 * time.Second)}
	})[0])
	tab.expect("main h2", markup)
	assert.Zero(t, b.eval[int](t, `$$("i").length`))
}
