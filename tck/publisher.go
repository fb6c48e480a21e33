package tck

import (
	"fmt"
	"slices"
	"testing"

	"github.com/millrace-go/millrace"
)

// VerifyPublisher checks the publishers that create makes. Each must send
// exactly n elements and then complete, which may take one more request.
func VerifyPublisher[T any](t *testing.T, create func(n int64) millrace.Publisher[T], options ...Option) {
	t.Helper()
	verify(t, publisherChecks(create), options)
}

func publisherChecks[T any](create func(n int64) millrace.Publisher[T]) []check {
	return publisherSuite[T](func(_ *trial, n int64) millrace.Publisher[T] { return create(n) }).checks()
}

// A publisherSuite makes the publisher under test; its methods are the checks.
type publisherSuite[T any] func(t *trial, n int64) millrace.Publisher[T]

func (s publisherSuite[T]) checks() []check {
	return slices.Concat(s.signalChecks(), s.multicastChecks(), s.requestChecks(), s.cancelChecks())
}

// size returns the length nearest to ideal that the factory can make, and skips
// the check if that is below least.
func (t *trial) size(least, ideal int64) int64 {
	t.skipIf(t.maxElements < least, fmt.Sprintf("needs %d elements, and the publisher has at most %d", least, t.maxElements))
	return min(max(ideal, t.minElements), t.maxElements)
}

// start subscribes to a new stream, and returns its length as [trial.size] chose it.
func (s publisherSuite[T]) start(t *trial, least, ideal int64) (*probe[T], int64) {
	n := t.size(least, ideal)
	return subscribe(t, s(t, n), nil), n
}

// completed returns a probe on a stream that has run to its end.
func (s publisherSuite[T]) completed(t *trial) *probe[T] {
	t.needCompletion()
	p, n := s.start(t, 0, 3)
	p.request(n + 1)
	p.expectComplete(n)
	return p
}

func (t *trial) needCompletion() { t.skipIf(t.endless, "the publisher never completes") }

// underWay brings a stream of n elements to where it has sent what it can
// without being free to end.
func (p *probe[T]) underWay(n int64) {
	if n > 1 {
		p.request(1)
		p.expectElements(1)
	}
}
