package kafka_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/contrib/internal/fleet"
	"github.com/millrace-go/millrace/contrib/kafka"
)

// runWorker takes the name of the topic and the brokers, with commas between them.
func runWorker(address string) error {
	parts := strings.Split(address, ",")
	bury := func(_ context.Context, r *kafka.Record, _ error) error { return fleet.Bury(numberOf(r)) }
	// That is the shortest session that a real broker allows by default.
	f := kafka.Consume(config(parts[1:], kgo.SessionTimeout(6*time.Second)), parts[0], parts[:1], kafka.OnFailure(bury))
	return fleet.Work(f.Map(numberOf), errBoom)
}

func newFleet(t *testing.T) (*topic, *fleet.Fleet) {
	tp := filledTopic(t, fleet.Total, fleet.Keys, 6)
	return tp, fleet.New(t, tp.name+","+strings.Join(tp.brokers, ","))
}

// awaitMembers does not read what the workers write, so they wait with records in flight.
func (tp *topic) awaitMembers(count int) {
	tp.await("the members", func() bool {
		groups, err := tp.admin.DescribeGroups(tp.t.Context(), tp.name)
		return err == nil && groups[tp.name].State == "Stable" && len(groups[tp.name].Members) == count
	})
}

func TestAKillAndAJoinLoseNothing(t *testing.T) {
	tp, f := newFleet(t)
	victim, first, second := f.StartHanging(), f.Start(), f.Start()
	tp.awaitMembers(3)
	f.Kill(victim)
	joiner := f.Start()
	f.Reach(100)
	// The victim wrote its last batch and never committed it.
	f.Until(func() bool { return f.Repeats > 0 })
	f.Drain(first, second, joiner)
	t.Logf("%d repeats", f.Repeats)
}

func TestGracefulDrainsRepeatNothing(t *testing.T) {
	tp, f := newFleet(t)
	first, second, third := f.Start(), f.Start(), f.Start()
	tp.awaitMembers(3)
	f.Reach(20)
	f.Drain(first)
	joiner := f.Start()
	f.Reach(50)
	f.Drain(second, third)
	f.Reach(100)
	f.Drain(joiner)
	assert.Zero(t, f.Repeats)
}
