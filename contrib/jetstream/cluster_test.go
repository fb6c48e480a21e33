// A clustered nats-server crashes on 32-bit machines, on an unaligned atomic.
//go:build !386 && !arm

package jetstream_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newCluster returns three servers by name, with a stream and a consumer on all of them.
func newCluster(t *testing.T, config natsjs.ConsumerConfig) (first *broker, nodes map[string]*broker) {
	// JetStream starts only with a route, so the first server gets one to a listener that says nothing.
	placeholder, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { placeholder.Close() })
	routes := []string{"nats://" + placeholder.Addr().String()}
	nodes = map[string]*broker{}
	for n := range 3 {
		b := &broker{t: t, options: server.Options{
			ServerName: fmt.Sprint("node", n), Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
			Cluster: server.ClusterOpts{Name: "mill", Host: "127.0.0.1", Port: server.RANDOM_PORT},
			Routes:  server.RoutesFromStr(strings.Join(routes, ",")),
		}}
		b.start()
		t.Cleanup(b.stop)
		b.options.Cluster.Port = b.server.ClusterAddr().Port
		if n == 0 {
			first, routes = b, nil
		}
		routes = append(routes, "nats://"+b.server.ClusterAddr().String())
		nodes[b.options.ServerName] = b
	}
	first.js = first.connect()
	config.Durable = consumer
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := first.js.CreateStream(ctx, natsjs.StreamConfig{Name: stream, Subjects: []string{subject}, Replicas: 3})
		require.NoError(c, err)
		_, err = first.js.CreateConsumer(ctx, stream, config)
		require.NoError(c, err)
	}, patience, 50*time.Millisecond)
	return first, nodes
}

func TestAConsumerOutlastsAChangeOfLeader(t *testing.T) {
	t.Parallel()
	b, nodes := newCluster(t, patient)
	seen := make(chan int, 20)
	wait := numbers(t, b.consume().MapAsync(work, 16).DoOnNext(func(m *message) { seen <- numberOf(m) }), 20)
	for round := range uint64(2) {
		leader := b.await(fetching).Cluster.Leader
		require.NoError(t, nodes[leader].server.JetStreamStepdownConsumer(server.DEFAULT_GLOBAL_ACCOUNT, stream, consumer))
		b.await(func(info *natsjs.ConsumerInfo) bool { return info.Cluster.Leader != leader && fetching(info) })
		b.fill(10)
		for want := range 10 {
			assert.Equal(t, want, <-seen)
		}
		// The leader counts an ack at once, and forgets it if it steps down before the others have it.
		// Only the floor tells what is replicated.
		b.await(func(info *natsjs.ConsumerInfo) bool { return settled(info) && info.AckFloor.Stream == 10*(round+1) })
	}
	assert.Len(t, wait(), 20)
}
