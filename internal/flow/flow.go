// Package flow holds what package delivery shares with the brokers and the tracer in contrib.
package flow

import (
	"context"

	"github.com/millrace-go/millrace"
)

// A Source is the publisher that a broker gives to delivery.From, which so learns of its Log.
type Source[T any] struct {
	millrace.Publisher[T]
	Log Log[T]
	// OnRefusal stands in for the failure handler when a guard or a scheduler has refused
	// the work. If it is nil, the flow fails.
	OnRefusal func(context.Context, T, error) error
}

// A Log is a source that cannot read far past a message that is unfinished, as when it
// commits positions. Its methods, and the function that settles its messages, are called
// from any goroutine, and their calls may overlap.
type Log[T any] interface {
	// Join is called once, before the first message is read.
	Join(Stages)
	// Awaited reports whether the source waits for the message to finish.
	Awaited(T) bool
	// Withdrawn reports whether the message now belongs to another reader.
	Withdrawn(T) bool
	// Lag counts the messages that were read and are not committed.
	Lag() int
}

// Stages are what a Log knows of the stages below it.
type Stages struct {
	// Flush tells them that a message has become awaited, or a partition alone. It does not block.
	Flush func()
	// Withdraw tells them that messages of a Partitioned log have been withdrawn.
	Withdraw func()
	// Batches is set if one of them may keep a message until more have come.
	Batches bool
}

// A Drainer is a Log that cannot give back for free what it has read. So a drain does not
// cancel it, and a message that fails its flow drains it first.
type Drainer interface {
	// DrainOn is called before the first message is read. When one of stops ends, the source
	// reads no more, sends what it has, and completes.
	DrainOn(stops []context.Context)
}

// Partitioned is what a Log implements if it reads several sequences that are independent of each other.
type Partitioned[T any] interface {
	PartitionOf(T) Partition
}

// A Partition is one of those sequences. It is comparable.
type Partition interface {
	// Alone reports whether the source has no other.
	Alone() bool
	// Pause keeps its further messages out of the flow, until each Pause has had its Resume.
	Pause()
	Resume()
}

// An Element is what the stages of a flow pass on, as a tracer sees it.
type Element interface {
	// Contents returns the value that callbacks get, and the message that it was made of.
	// A batch has no such message.
	Contents() (value, message any)
}
