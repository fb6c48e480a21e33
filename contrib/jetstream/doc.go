// Package jetstream runs flows over NATS JetStream, so that any number of
// processes can share the work of one durable consumer.
//
// [Consume] returns a flow of package delivery, which acknowledges each message when
// it is finished. [Publish] and [Forward] store elements in a stream. All deliver at least once.
//
// The client's package has the same name, and is imported here as natsjs.
package jetstream
