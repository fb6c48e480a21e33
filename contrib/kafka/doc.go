// Package kafka runs flows over Apache Kafka, with the client github.com/twmb/franz-go.
//
// [Consume] returns a flow of package delivery, which is one member of a consumer group
// and commits only what is finished. [Produce] and [Forward] store elements in a topic.
// All deliver at least once.
package kafka
