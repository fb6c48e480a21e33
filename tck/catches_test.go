package tck

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A catching names a check, a flaw that must fail it, and words of the report.
type catching struct {
	check  string
	flaw   flaw
	report string
}

var publisherCatchings = []catching{
	{"1.1 sends exactly one element", oneShort, "got 0 elements and then OnComplete"},
	{"1.1 sends exactly three elements", oneOver, "got 4 elements"},
	{"1.1 sends no more than requested", ignoresDemand, "rule 1.1"},
	{"1.2 may end short of the demand", failsWhenShort, "out of elements"},
	{"1.3 signals one at a time", signalsConcurrently, "rule 1."},
	{"1.3 signals one at a time under concurrent requests", drainsPerCaller, "rule 1.3"},
	{"1.4 signals failure with OnError", hidesFailure, "expected OnError"},
	{"1.4 signals failure with OnError", failsWithNil, "rule 2.13"},
	{"1.5 completes a finite stream", neverCompletes, "nothing more within"},
	{"1.5 completes an empty stream", failsWhenEmpty, "OnError(refused)"},
	{"1.6 counts as cancelled once ended", rejectsAfterEnd, "after OnComplete"},
	{"1.7 is silent after OnComplete", endsAgain, "rule 1.7"},
	{"1.7 is silent after OnError", endsAgain, "rule 1.7"},
	{"1.8 sends no terminal signal for Cancel", completesOnCancel, "got [OnComplete]"},
	{"1.9 signals OnSubscribe first", endsBeforeSubscribe, "rule 1.9"},
	{"1.9 signals OnSubscribe first", subscribesTwice, "rule 2.12"},
	{"1.9 signals OnSubscribe first", panicsInSubscribe, "must return normally"},
	{"1.9 signals OnSubscribe before a rejection", endsBeforeSubscribe, "rule 1.9: OnError"},
	{"1.9 panics on a nil subscriber", acceptsNil, "did not panic"},
	{"1.11 takes several subscribers", refusesSecond, "subscriber 2 got OnError"},
	{"1.11 serves every subscriber", starvesSecond, "expected OnNext or OnComplete"},
	{"1.11 sends all the same, one by one", differsPerSubscriber, "subscriber 2 got [200"},
	{"1.11 sends all the same, requested up front", reversesForSecond, "subscriber 2 got [4 3"},
	{"1.11 sends all the same, and completes", neverCompletes, "OnComplete"},
	{"3.2 takes Request inside OnSubscribe and OnNext", losesNestedRequest, "got 0 elements"},
	{"3.2 takes Request inside OnSubscribe and OnNext", locksDuringSignal, "waits for a mutex"},
	{"3.3 bounds recursion", recurses, "more than 1 deep"},
	{"3.4 returns from Request promptly", slowRequest, "Request took 1m0s"},
	{"3.5 returns from Cancel promptly, on any goroutine", slowCancel, "Cancel took 1m0s"},
	{"3.5 returns from Cancel promptly, on any goroutine", blocksInCancel, "did not return"},
	{"3.6 ignores Request after Cancel", resumesOnRequest, "after Cancel and Request"},
	{"3.7 ignores Cancel after Cancel", failsOnSecondCancel, "already cancelled"},
	{"3.8 adds up requests", replacesDemand, "got 2 elements"},
	{"3.9 fails on a request for zero", acceptsZero, "expected OnError"},
	{"3.9 fails on a request for zero", wrongRejection, "an error that wraps"},
	{"3.9 fails on a negative request", acceptsNegative, "expected OnError"},
	{"3.9 explains the invalid request", terseRejection, "names neither"},
	{"3.12 stops after Cancel", ignoresCancel, "all 1000 elements came"},
	{"3.13 drops the subscriber after Cancel", keepsSubscriber, "still reachable"},
	{"3.13 drops the subscriber after Cancel", staysOnContext, "still reachable"},
	{"3.15 returns normally from Cancel", panicsInCancel, "rule 3.15"},
	{"3.15 returns normally from Cancel", leaksGoroutine, "goroutines outlive"},
	{"3.16 returns normally from Request", panicsInRequest, "rule 3.16"},
	{"3.17 takes a demand of MaxInt64", truncatesDemand, "got 0 elements"},
	{"3.17 takes demand that adds up to MaxInt64", truncatesDemand, "got 0 elements"},
	{"3.17 takes demand beyond MaxInt64", overflowsDemand, "got 1 elements"},
	{"context ends the stream with its cause", ignoresContext, "expected OnError"},
}

var subscriberCatchings = []catching{
	{"2.1 requests elements", neverRequests, "to call Request"},
	{"2.1 requests elements", requestsZero, "Request(0)"},
	{"2.3 leaves the subscription alone in OnComplete", cancelsInOnComplete, "rule 2.3"},
	{"2.3 leaves the subscription alone in OnError", requestsInOnError, "rule 2.3"},
	{"2.4 requests nothing after the end", requestsAfterEnd, "Request after OnComplete"},
	{"2.5 cancels a second subscription", keepsSecond, "to call Cancel"},
	{"2.9 takes OnComplete after a request", panicsOnEnd, "OnComplete (rule 2.13)"},
	{"2.9 takes OnComplete without a request", panicsOnEmptyEnd, "OnComplete (rule 2.13)"},
	{"2.10 takes OnError after a request", panicsOnEnd, "OnError (rule 2.13)"},
	{"2.10 takes OnError without a request", panicsOnEmptyEnd, "OnError (rule 2.13)"},
	{"2.13 returns normally from OnNext", panicsInOnNext, "OnNext (rule 2.13)"},
	{"2.13 panics on a nil subscription", acceptsNil, "did not panic"},
	{"2.13 panics on a nil element", acceptsNil, "did not panic"},
	{"2.13 panics on a nil error", acceptsNil, "did not panic"},
}

var whiteboxCatchings = append(slices.Clone(subscriberCatchings), []catching{
	{"2.6 requests, receives and cancels when told", neverCancels, "to call Cancel"},
	{"2.6 requests, receives and cancels when told", altersElements, "sent [1], and the subscriber reported [2]"},
	{"2.8 takes OnNext after Cancel", panicsAfterCancel, "OnNext (rule 2.13)"},
	{"2.9 takes OnComplete without a request", swallowsEnd, "OnComplete"},
	{"2.10 takes OnError without a request", swallowsEnd, "expected OnError"},
	{"3.8 receives all that it requested", requestsOnlyOne, "to call Request"},
}...)

var processorCatchings = []catching{
	{"4.1 passes an error to every subscriber", failsOnlyFirst, "expected OnError"},
	{"4.1 requests for demand from long ago", forgetsDemand, "expected 20 elements; got 2"},
	{"4.2 passes an error on without demand", holdsErrorForRequest, "expected OnError"},
	// One from each suite that a processor also goes through.
	{"1.5 completes a finite stream", swallowsEnd, "OnComplete"},
	{"2.5 cancels a second subscription", keepsSecond, "to call Cancel"},
}

// suites holds each suite over this package's flawed implementations.
var suites = map[string]struct {
	checks    func(flaw) []check
	catchings []catching
}{
	"publisher": {func(f flaw) []check { return publisherChecks(counters(f)) }, publisherCatchings},
	"blackbox":  {func(f flaw) []check { return blackboxChecks(sealedRelays(f), element) }, subscriberCatchings},
	"whitebox":  {func(f flaw) []check { return whiteboxChecks(relays(f), element) }, whiteboxCatchings},
	"processor": {func(f flaw) []check { return processorSuite[int64]{replayers(f), element}.checks() }, processorCatchings},
}

func evaluate(t *testing.T, checks []check, name string, options ...Option) verdict {
	t.Helper()
	i := slices.IndexFunc(checks, func(c check) bool { return c.name == name })
	require.GreaterOrEqual(t, i, 0, "no check %q", name)
	cfg, err := newConfig(options)
	require.NoError(t, err)
	return checks[i].evaluate(t, cfg)
}

func everything(f flaw) []Option {
	options := []Option{Strict(), RejectsNil(), ConcurrentCalls(), failingCounters(f)}
	if f == locksDuringSignal {
		options = append(options, func(c *config) { c.stall = 100 * time.Millisecond })
	}
	return options
}

func TestFlawlessImplementationsPassEveryCheck(t *testing.T) {
	for name, suite := range suites {
		checks := suite.checks(flawless)
		for _, c := range checks {
			assert.Equal(t, verdict{}, evaluate(t, checks, c.name, everything(flawless)...), "%s: %s", name, c.name)
		}
	}
}

func TestChecksCatchFlaws(t *testing.T) {
	for name, suite := range suites {
		for _, c := range suite.catchings {
			t.Run(name+"/"+c.check+"/"+string(c.flaw), func(t *testing.T) {
				v := evaluate(t, suite.checks(c.flaw), c.check, everything(c.flaw)...)
				assert.Equal(t, failed, v.outcome)
				assert.Contains(t, v.reason, c.report)
			})
		}
	}
}

func TestEveryCheckHasAFlawToCatch(t *testing.T) {
	for name, suite := range suites {
		catchings := suite.catchings
		if name == "processor" {
			catchings = slices.Concat(catchings, publisherCatchings, whiteboxCatchings)
		}
		for _, c := range suite.checks(flawless) {
			caught := slices.ContainsFunc(catchings, func(with catching) bool { return with.check == c.name })
			assert.True(t, caught, "%s: %s", name, c.name)
		}
	}
}
