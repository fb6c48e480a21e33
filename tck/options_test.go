package tck

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
)

func TestOptionsChangeTheVerdict(t *testing.T) {
	const sameOrder = "1.11 sends all the same, requested up front"
	for name, c := range map[string]struct {
		check   string
		flaw    flaw
		options []Option
		outcome outcome
		reason  string
	}{
		"an unmet optional check":   {sameOrder, reversesForSecond, nil, skipped, "optional, and not met"},
		"a breach in an optional":   {sameOrder, ignoresDemand, nil, failed, "rule 1.1"},
		"a leak":                    {sameOrder, leaksGoroutine, nil, passed, "goroutines outlive"},
		"Unordered":                 {sameOrder, reversesForSecond, []Option{Strict(), Unordered()}, passed, ""},
		"Unordered, other elements": {sameOrder, differsPerSubscriber, []Option{Strict(), Unordered()}, failed, "subscriber 2"},
		"Hot":                       {sameOrder, differsPerSubscriber, []Option{Strict(), Hot()}, skipped, "hot"},
		"Unicast":                   {sameOrder, refusesSecond, []Option{Strict(), Unicast()}, skipped, "only one"},
		"Skip":                      {sameOrder, ignoresDemand, []Option{Skip("1.11", "because")}, skipped, "because"},
		"Skip of a shorter number":  {sameOrder, ignoresDemand, []Option{Skip("1.1", "because")}, failed, "rule 1.1"},
		"no Failing":                {"1.4 signals failure with OnError", flawless, nil, skipped, "tck.Failing"},
		"MaxElements":               {"3.3 bounds recursion", recurses, []Option{MaxElements(1)}, skipped, "needs 2 elements"},
		"MinElements":               {"1.5 completes an empty stream", failsWhenEmpty, []Option{MinElements(1)}, skipped, "at least 1"},
		"MaxRecursion":              {"3.3 bounds recursion", recurses, []Option{MaxRecursion(5)}, failed, "more than 5 deep"},
		"Timeout":                   {"1.5 completes a finite stream", slowRequest, []Option{Timeout(time.Second)}, failed, "within 1s"},
		"RealTime":                  {"3.6 ignores Request after Cancel", resumesOnRequest, []Option{RealTime()}, failed, "no signal"},
	} {
		t.Run(name, func(t *testing.T) {
			v := evaluate(t, publisherChecks(counters(c.flaw)), c.check, c.options...)
			assert.Equal(t, c.outcome, v.outcome, v.reason)
			assert.Contains(t, v.reason, c.reason)
		})
	}
}

func TestEntryPointsPassFlawlessImplementations(t *testing.T) {
	t.Run("blackbox", func(t *testing.T) { VerifySubscriber(t, sealedRelays(flawless), element, Strict()) })
	t.Run("whitebox", func(t *testing.T) { VerifyWhiteboxSubscriber(t, relays(flawless), element, Strict()) })
	t.Run("processor", func(t *testing.T) { VerifyProcessor(t, replayers(flawless), element, Strict()) })
}

func TestEndlessPublisher(t *testing.T) {
	endless := func(f flaw) func(int64) millrace.Publisher[int64] {
		return func(int64) millrace.Publisher[int64] { return counters(f)(millrace.Unbounded) }
	}
	VerifyPublisher(t, endless(flawless), Endless(), Strict())

	v := evaluate(t, publisherChecks(endless(ignoresCancel)), "3.12 stops after Cancel", Endless())
	assert.Equal(t, failed, v.outcome, "a runaway publisher")
}

func TestFactoryIsAskedOnlyForLengthsItCanMake(t *testing.T) {
	for _, length := range []int64{0, 1, 7, 50} {
		VerifyPublisher(t, func(n int64) millrace.Publisher[int64] {
			assert.Equal(t, length, n)
			return counters(flawless)(n)
		}, MinElements(length), MaxElements(length), Strict())
	}
}

func TestRealTimeRunsOutsideABubble(t *testing.T) {
	start := time.Now()
	VerifyPublisher(t, func(n int64) millrace.Publisher[int64] {
		assert.False(t, time.Now().Before(start), "a bubble's clock starts in 2000")
		return counters(flawless)(n)
	}, RealTime(), Quiet(time.Millisecond))
}

// A verdict has to reach the testing package, which only another process can show.
func TestFailuresFailTheTest(t *testing.T) {
	const child = "TCK_TEST_CHILD"
	if os.Getenv(child) != "" {
		t.Run("flawed", func(t *testing.T) { VerifyPublisher(t, counters(acceptsZero)) })
		t.Run("option", func(t *testing.T) { VerifyPublisher(t, counters(flawless), Quiet(-1)) })
		t.Run("skip", func(t *testing.T) { VerifyPublisher(t, counters(flawless), Skip("9.9", "")) })
		return
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), child+"=1")
	output, err := command.CombinedOutput()
	require.Error(t, err)
	for _, want := range []string{
		"--- FAIL: " + t.Name() + "/flawed/3.9_fails_on_a_request_for_zero",
		"--- PASS: " + t.Name() + "/flawed/3.9_fails_on_a_negative_request",
		"--- SKIP: " + t.Name() + "/flawed/1.4_signals_failure_with_OnError",
		"Quiet(-1ns)",
		`Skip("9.9") matches no check`,
	} {
		assert.Contains(t, string(output), want)
	}
}
