package tck

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// A flaw is the one thing that an implementation in these tests does wrong.
type flaw string

const (
	flawless flaw = ""

	oneShort             flaw = "sends one element too few"
	oneOver              flaw = "sends one element too many"
	ignoresDemand        flaw = "ignores demand"
	neverCompletes       flaw = "never completes"
	failsWhenShort       flaw = "fails when demand is left over"
	failsWhenEmpty       flaw = "fails when empty"
	signalsConcurrently  flaw = "sends each element from a new goroutine"
	drainsPerCaller      flaw = "lets every caller of Request send"
	hidesFailure         flaw = "completes instead of failing"
	rejectsAfterEnd      flaw = "rejects a request after the end"
	endsAgain            flaw = "repeats the terminal signal"
	endsBeforeSubscribe  flaw = "ends before OnSubscribe"
	subscribesTwice      flaw = "signals OnSubscribe twice"
	failsWithNil         flaw = "signals a nil error"
	acceptsNil           flaw = "accepts a nil subscriber"
	panicsInSubscribe    flaw = "panics in Subscribe"
	ignoresContext       flaw = "ignores the context"
	refusesSecond        flaw = "refuses a second subscriber"
	starvesSecond        flaw = "starves a second subscriber"
	differsPerSubscriber flaw = "gives each subscriber other elements"
	reversesForSecond    flaw = "reverses the order for a second subscriber"
	losesNestedRequest   flaw = "loses a request made inside a signal"
	locksDuringSignal    flaw = "holds its mutex during a signal"
	recurses             flaw = "sends from a nested Request"
	slowRequest          flaw = "is slow in Request"
	replacesDemand       flaw = "replaces demand"
	acceptsZero          flaw = "accepts a request for zero"
	acceptsNegative      flaw = "accepts a negative request"
	wrongRejection       flaw = "rejects with another error"
	terseRejection       flaw = "rejects without explanation"
	panicsInRequest      flaw = "panics in Request after the end"
	truncatesDemand      flaw = "keeps demand in 32 bits"
	overflowsDemand      flaw = "lets demand overflow"
	completesOnCancel    flaw = "completes on Cancel"
	slowCancel           flaw = "is slow in Cancel"
	blocksInCancel       flaw = "never returns from Cancel"
	resumesOnRequest     flaw = "resumes on Request after Cancel"
	failsOnSecondCancel  flaw = "fails on a second Cancel"
	ignoresCancel        flaw = "ignores Cancel"
	keepsSubscriber      flaw = "keeps its subscribers"
	staysOnContext       flaw = "stays registered with the context"
	panicsInCancel       flaw = "panics in Cancel after the end"
	leaksGoroutine       flaw = "leaves a goroutine behind"
)

// counter publishes 0 to n-1 and then ends with err, or completes.
type counter struct {
	flaw        flaw
	n           int64
	err         error
	subscribers int64
	kept        []millrace.Subscriber[int64]
}

func counters(f flaw) func(int64) millrace.Publisher[int64] {
	return func(n int64) millrace.Publisher[int64] { return &counter{flaw: f, n: n} }
}

func failingCounters(f flaw) Option {
	return Failing(func() *counter { return &counter{flaw: f, err: errPlanned} })
}

func (c *counter) Subscribe(ctx context.Context, subscriber millrace.Subscriber[int64]) {
	if subscriber == nil && c.flaw == acceptsNil {
		return
	}
	c.subscribers++
	s := &counting{flaw: c.flaw, n: c.n, err: c.err, subscriber: subscriber, busy: 1, step: 1}
	switch second := c.subscribers > 1; {
	case c.flaw == oneShort:
		s.n--
	case c.flaw == oneOver:
		s.n++
	case c.flaw == ignoresDemand:
		s.demand = millrace.Unbounded
	case c.flaw == hidesFailure:
		s.err = nil
	case c.flaw == failsWhenEmpty && c.n == 0, c.flaw == refusesSecond && second:
		s.failure = errors.New("refused")
	case c.flaw == starvesSecond && second:
		s.busy++
	case c.flaw == differsPerSubscriber:
		s.first = 100 * c.subscribers
	case c.flaw == reversesForSecond && second:
		s.first, s.step = c.n-1, -1
	case c.flaw == endsBeforeSubscribe:
		s.end(c.err)
	case c.flaw == subscribesTwice:
		subscriber.OnSubscribe(s)
	case c.flaw == panicsInSubscribe:
		panic(c.flaw)
	case c.flaw == keepsSubscriber:
		c.kept = append(c.kept, subscriber)
	case c.flaw == leaksGoroutine:
		go func() { select {} }()
	}
	s.unwatch = context.AfterFunc(ctx, func() {
		if s.flaw != ignoresContext {
			s.change(func() { s.failure = context.Cause(ctx) })
		}
	})
	subscriber.OnSubscribe(s)
	s.change(func() { s.busy-- })
}

type counting struct {
	flaw        flaw
	n           int64
	first, step int64
	err         error
	subscriber  millrace.Subscriber[int64]
	unwatch     func() bool

	mu               sync.Mutex
	sent, demand     int64
	busy             int
	failure          error
	ended, cancelled bool
}

func (s *counting) Request(n int64) {
	if s.flaw == slowRequest {
		time.Sleep(time.Minute)
	}
	s.change(func() {
		switch {
		case s.ended && s.flaw == panicsInRequest:
			panic(s.flaw)
		case s.ended && (s.flaw == endsAgain || s.flaw == rejectsAfterEnd && n < 1):
			s.ended = false
		case s.flaw == resumesOnRequest:
			s.cancelled = false
		}
		s.addDemand(n)
	})
}

func (s *counting) addDemand(n int64) {
	switch {
	case n == 0 && s.flaw == acceptsZero, n < 0 && s.flaw == acceptsNegative, s.busy > 0 && s.flaw == losesNestedRequest:
	case n < 1 && s.flaw == wrongRejection:
		s.failure = errors.New("rule 3.9")
	case n < 1 && s.flaw == terseRejection:
		s.failure = millrace.ErrInvalidRequest
	case n < 1:
		s.failure = fmt.Errorf("%w: rule 3.9", millrace.ErrInvalidRequest)
	case s.flaw == replacesDemand:
		s.demand = n
	case s.flaw == truncatesDemand:
		s.demand += int64(int32(n))
	case s.flaw == overflowsDemand:
		s.demand += n
	default:
		s.demand = signaltest.AddDemand(s.demand, n)
	}
}

func (s *counting) Cancel() {
	switch s.flaw {
	case ignoresCancel:
		return
	case slowCancel:
		time.Sleep(time.Minute)
	case blocksInCancel:
		select {}
	case staysOnContext:
	default:
		s.unwatch()
	}
	s.change(func() {
		switch {
		case s.ended && s.flaw == panicsInCancel:
			panic(s.flaw)
		case s.flaw == completesOnCancel:
			s.sent = s.n
		case s.cancelled && s.flaw == failsOnSecondCancel:
			s.cancelled, s.failure = false, errors.New("already cancelled")
		default:
			s.cancelled = true
		}
	})
}

func (s *counting) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	if s.busy > 0 && s.flaw != recurses && s.flaw != drainsPerCaller {
		return
	}
	s.busy++
	for signal := s.due(); signal != nil; signal = s.due() {
		s.send(signal)
	}
	s.busy--
}

func (s *counting) send(signal func()) {
	if s.flaw != locksDuringSignal {
		s.mu.Unlock()
		defer s.mu.Lock()
	}
	if s.flaw == signalsConcurrently {
		go signal()
	} else {
		signal()
	}
}

// due returns the next signal, or nil.
func (s *counting) due() func() {
	err := s.failure
	switch {
	case s.ended || s.cancelled:
		return nil
	case err != nil:
	case s.sent < s.n && s.demand > 0:
		element := s.first + s.step*s.sent
		s.sent++
		s.demand--
		return func() { s.subscriber.OnNext(element) }
	case s.sent < s.n || s.flaw == neverCompletes:
		return nil
	case s.busy > 1 && s.flaw == drainsPerCaller:
		return nil // the last sender ends the stream, so that overlap is the only fault
	case s.demand > 0 && s.flaw == failsWhenShort:
		err = errors.New("out of elements")
	default:
		err = s.err
	}
	s.ended = true
	return func() { s.end(err) }
}

func (s *counting) end(err error) {
	switch {
	case err == nil:
		s.subscriber.OnComplete()
	case s.flaw == failsWithNil:
		s.subscriber.OnError(nil)
	default:
		s.subscriber.OnError(err)
	}
}
