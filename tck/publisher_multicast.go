package tck

import (
	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/internal/signaltest"
)

// These checks request for every subscriber before they wait for any, so a
// publisher may keep the pace of the slowest.
func (s publisherSuite[T]) multicastChecks() []check {
	return []check{
		optional("1.11 takes several subscribers", s.takesSeveral),
		optional("1.11 serves every subscriber", s.servesSeveral),
		optional("1.11 sends all the same, one by one", s.sameOneByOne),
		optional("1.11 sends all the same, requested up front", s.sameUpFront),
		optional("1.11 sends all the same, and completes", s.sameToTheEnd),
	}
}

func (t *trial) needMulticast() { t.skipIf(t.unicast, "there can be only one subscriber") }

func (s publisherSuite[T]) audience(t *trial) ([]*probe[T], int64) {
	t.needMulticast()
	n := t.size(1, 5)
	publisher := s(t, n)
	probes := make([]*probe[T], 3)
	for i := range probes {
		probes[i] = subscribe(t, publisher, nil)
	}
	return probes, n
}

func (s publisherSuite[T]) coldAudience(t *trial) ([]*probe[T], int64) {
	t.skipIf(t.hot, "the publisher is hot")
	return s.audience(t)
}

func requestOnAll[T any](probes []*probe[T], n int64) {
	for _, p := range probes {
		p.request(n)
	}
}

func (s publisherSuite[T]) takesSeveral(t *trial) {
	probes, _ := s.audience(t)
	t.settle()
	for i, p := range probes {
		end := p.Get().End
		t.expect(end.Kind != signaltest.Error, "subscriber %d got %v", i+1, end)
	}
}

func (s publisherSuite[T]) servesSeveral(t *trial) {
	probes, _ := s.audience(t)
	requestOnAll(probes, 1)
	for _, p := range probes {
		p.await("OnNext or OnComplete", func(r signaltest.Record[T]) bool {
			return r.Elements > 0 || r.End.Kind == signaltest.Complete
		})
	}
}

func (s publisherSuite[T]) sameOneByOne(t *trial) {
	probes, n := s.coldAudience(t)
	for sent := range n {
		requestOnAll(probes, 1)
		for _, p := range probes {
			p.expectElements(sent + 1)
		}
	}
	expectSameElements(t, probes, n)
}

func (s publisherSuite[T]) sameUpFront(t *trial) {
	probes, n := s.coldAudience(t)
	requestOnAll(probes, n)
	expectSameElements(t, probes, n)
}

func (s publisherSuite[T]) sameToTheEnd(t *trial) {
	t.needCompletion()
	probes, n := s.coldAudience(t)
	requestOnAll(probes, n+1)
	for _, p := range probes {
		p.expectComplete(n)
	}
	expectSameElements(t, probes, n)
}

func expectSameElements[T any](t *trial, probes []*probe[T], n int64) {
	for i, p := range probes {
		p.expectElements(n)
		first, got := probes[0].elements(), p.elements()
		same := assert.ObjectsAreEqual(first, got) || t.unordered && signaltest.SameInAnyOrder(first, got)
		t.expect(same, "subscriber 1 got %v, and subscriber %d got %v", first, i+1, got)
	}
}
