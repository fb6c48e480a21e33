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

const fleetPartitions = 6

// runWorker takes the name of the topic and the brokers, with commas between them.
func runWorker(address string) error {
	parts := strings.Split(address, ",")
	bury := func(_ context.Context, r *kafka.Record, _ error) error { return fleet.Bury(numberOf(r)) }
	// That is the shortest session that a real broker allows by default.
	f := kafka.Consume(config(parts[1:], kgo.SessionTimeout(6*time.Second)), parts[0], parts[:1], kafka.OnFailure(bury))
	return fleet.Work(f.Map(numberOf), errBoom)
}

func newFleet(t *testing.T) (*topic, *fleet.Fleet) {
	tp := filledTopic(t, 0, fleet.Keys, fleetPartitions)
	return tp, fleet.New(t, tp.name+","+strings.Join(tp.brokers, ","))
}

// fillFor fills the topic once so many members have partitions, so that each gets a share.
func (tp *topic) fillFor(members int) {
	tp.await("the members", func() bool {
		groups, _ := tp.admin.DescribeGroups(tp.t.Context(), tp.name)
		busy := 0
		for _, member := range groups[tp.name].Members {
			if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
				busy++
			}
		}
		return busy == members
	})
	tp.fill(fleet.Total, fleet.Keys, fleetPartitions)
}

func TestAKillAndAJoinLoseNothing(t *testing.T) {
	tp, f := newFleet(t)
	victim, first, second := f.StartHanging(), f.Start(), f.Start()
	tp.fillFor(3)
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
	tp.fillFor(3)
	f.Reach(20)
	f.Drain(first)
	joiner := f.Start()
	f.Reach(50)
	f.Drain(second, third)
	f.Reach(100)
	f.Drain(joiner)
	assert.Zero(t, f.Repeats)
}
