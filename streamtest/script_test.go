package streamtest_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/streamtest"
)

var errBoom = errors.New("boom")

type script = streamtest.Script[string]

func play(diagram string, options ...streamtest.Option) script {
	return streamtest.Create(streamtest.Marbles(diagram), options...)
}

func isA(element string) bool { return element == "a" }

func requireA(t require.TestingT, element string) { require.Equal(t, "a", element) }

func TestScriptsThatPass(t *testing.T) {
	pathError := streamtest.NewPublisher[string]()
	pathError.Error(errors.Join(errBoom, &fs.PathError{Err: errBoom}))
	for name, s := range map[string]script{
		"elements":          play("ab|").ExpectNext("a", "b").ExpectComplete(),
		"count":             play("abc|").ExpectNextCount(2).ExpectNext("c").ExpectComplete(),
		"match":             play("a").ExpectNextMatches(isA),
		"assertions":        play("a").AssertNext(requireA),
		"error":             play("#").ExpectError(streamtest.ErrMarble),
		"error type":        streamtest.Create(pathError).ExpectErrorAs[*fs.PathError](),
		"error match":       play("#").ExpectErrorMatches(func(err error) bool { return err != nil }),
		"silence to a tick": play("--a").ExpectSilence(2 * time.Second).ExpectNext("a"),
		"request":           play("(ab|)", streamtest.InitialRequest(0)).ExpectSilence(time.Hour).ThenRequest(1).ExpectNext("a"),
		"invalid request":   play("a", streamtest.InitialRequest(0)).ThenRequest(0).ExpectError(millrace.ErrInvalidRequest),
		"cancel":            play("(ab)c|").ExpectNext("a").ThenCancel().ExpectSilence(time.Hour),
		"await":             play("ab|").ThenAwait(time.Hour).ExpectNext("a", "b").ExpectComplete(),
		"marbles":           play("a-(bc)#").ExpectMarbles("a - (bc) #"),
		"open marbles":      play("a--b").ExpectMarbles("a--").ExpectNext("b"),
		"legend":            play("a|").ExpectMarblesOf("x|", map[rune]string{'x': "a"}),
	} {
		t.Run(name, func(t *testing.T) { s.Verify(t) })
	}
}

func TestScriptsThatFail(t *testing.T) {
	for want, s := range map[string]script{
		"> OnNext(x) OnNext(a)":                    play("a").ExpectNext("x"),
		"> OnNext(b) OnComplete at 1s":             play("a|").ExpectNext("a", "b"),
		"> OnNext(a) nothing by 24h0m0s":           play("").ExpectNext("a"),
		"> OnNext(a) nothing by 1s":                play("--a", streamtest.Timeout(time.Second)).ExpectNext("a"),
		"> 3 × OnNext 1 × OnNext, then OnComplete": play("(a|)").ExpectNextCount(3),
		"a count cannot be negative":               play("").ExpectNextCount(-1),
		"> OnNext(a match) OnNext(b)":              play("b").ExpectNextMatches(isA),
		`expected: "a" actual : "b"`:               play("b").AssertNext(requireA),
		"> OnNext(passing assertions) OnComplete":  play("|").AssertNext(requireA),
		"> OnComplete OnError(streamtest":          play("#").ExpectComplete(),
		"> OnError(boom) OnError(streamtest":       play("#").ExpectError(errBoom),
		"> OnError(a *fs.PathError) OnError(":      play("#").ExpectErrorAs[*fs.PathError](),
		"> OnError(a match) OnError(":              play("#").ExpectErrorMatches(func(error) bool { return false }),
		"> silence for 2s OnNext(a) at 1s":         play("-a").ExpectSilence(2 * time.Second),
		"> no more signals OnComplete":             play("(a|)").ExpectNext("a"),
		"> OnNext(a) at 2s OnNext(a) at 1s":        play("-a").ExpectMarbles("--a"),
		"> OnNext(b) at 0s OnNext(a)":              play("a").ExpectMarbles("b"),
		"> OnNext(z) at 0s OnNext(a)":              play("a").ExpectMarblesOf("a", map[rune]string{'a': "z"}),
		"> OnError at 0s OnComplete":               play("|").ExpectMarbles("#"),
		"> silence until 3s OnNext(b) at 2s":       play("a-b").ExpectMarbles("a--"),
		"a group is not closed":                    play("a").ExpectMarbles("(a"),
	} {
		t.Run(want, func(t *testing.T) { assertFails(t, s, want) })
	}
}

// assertFails looks for want in the report, whatever the width of its columns.
func assertFails[T any](t *testing.T, s streamtest.Script[T], want string) {
	t.Helper()
	_, err := s.Check(t)
	require.Error(t, err)
	assert.Contains(t, strings.Join(strings.Fields(err.Error()), " "), want)
}

func TestReportIsSideBySide(t *testing.T) {
	_, err := play("(axcd|)").ExpectNext("a", "b").ThenRequest(1).ExpectNext("c").ExpectComplete().Check(t)
	assert.EqualError(t, err, `streamtest: the stream does not follow the script
  EXPECTED      ACTUAL
  OnSubscribe   OnSubscribe
  OnNext(a)     OnNext(a)
> OnNext(b)     OnNext(x)
  request 1
  OnNext(c)     OnNext(c)
  OnComplete    OnNext(d)
                OnComplete`)
}

func sending[T any](element T) streamtest.Script[T] {
	return streamtest.Create(streamtest.MarblesOf("a", map[rune]T{'a': element}))
}

func TestReportShowsTheValuesThatDiffer(t *testing.T) {
	type order struct {
		ID    *int
		lines map[string][]*int
		next  *order
		Wait  time.Duration
	}
	assertFails(t, sending(new(1)).ExpectNext(new(2)), "> OnNext(&2) OnNext(&1)")
	assertFails(t, sending(new(1)).ExpectMarblesOf("x", map[rune]*int{'x': nil}), "> OnNext(<nil>) at 0s OnNext(&1)")
	assertFails(t, sending(new(1)).ExpectDiscarded(new(3), nil), "> discarded [&3 <nil>] discarded []")

	looped := &order{ID: new(7), lines: map[string][]*int{"tea": {new(2)}}, Wait: time.Second}
	looped.next = looped
	assertFails(t, sending(looped).ExpectNext(&order{ID: new(8)}), "> OnNext(&{&8 map[] <nil> 0s}) OnNext(&{&7 map[tea:[&2]] <cycle> 1s})")

	assertFails(t, sending[any](int64(1)).ExpectNext(1), "expected: int(1) actual : int64(1)")
}

func TestLongReportIsCut(t *testing.T) {
	s := play("(abcdefghijklmnopqrstuvwxyz)").ExpectNext(strings.Split("abcdefghij?", "")...)
	assertFails(t, s, "ACTUAL … 3 more OnNext(c)")
	assertFails(t, s, "OnNext(s) … 7 more")
}

func TestScriptsThatShareAStartStayApart(t *testing.T) {
	start := play("abcd|").ExpectNext("a").ExpectNext("b").ExpectNext("c")
	right, wrong := start.ExpectNext("d"), start.ExpectNext("x")
	right.Verify(t)
	assertFails(t, wrong, "OnNext(x)")
}

func TestContextOption(t *testing.T) {
	play("a", streamtest.InitialRequest(0), streamtest.Context(func(ctx context.Context) context.Context {
		ctx, cancel := context.WithCancelCause(ctx)
		time.AfterFunc(time.Minute, func() { cancel(errBoom) })
		return ctx
	})).ExpectSilence(time.Minute).ExpectError(errBoom).Verify(t)
}

type publisherFunc func(millrace.Subscriber[int])

func (f publisherFunc) Subscribe(_ context.Context, subscriber millrace.Subscriber[int]) {
	f(subscriber)
}

func TestFaultyPublishersAreReported(t *testing.T) {
	for want, faulty := range map[string]publisherFunc{
		"> OnSubscribe nothing": func(millrace.Subscriber[int]) { select {} },
		"panic: boom":           func(millrace.Subscriber[int]) { panic(errBoom) },
		"rule 1.9":              millrace.Subscriber[int].OnComplete,
	} {
		assertFails(t, streamtest.Create(faulty).ExpectComplete(), want)
	}
}
