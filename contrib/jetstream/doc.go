// Package jetstream runs pipelines over NATS JetStream, so that any number of
// processes can share the work of one durable consumer.
//
// [Consume] feeds a pipeline and acknowledges what comes out of it. [Publish]
// stores elements in a stream. Both deliver at least once.
//
// The client's package has the same name, and is imported here as natsjs.
package jetstream
