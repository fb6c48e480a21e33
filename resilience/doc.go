// Package resilience keeps a slow or failing dependency from taking the rest of
// a program with it.
//
// A [Bulkhead] limits how many calls run at once, a [RateLimit] how often they
// start, and a [Breaker] stops calling what keeps failing. Each is a [Guard]:
// make one for a dependency, share it among any number of pipelines and
// goroutines, and apply it with the Guard operator or with its Do method.
// [Keyed] keeps a guard for each tenant or host.
//
// A [Backoff] says when to try again after a failure, and a [Hedge] when to try
// again beside a slow attempt. A [Budget] caps the load that they add. A
// [Batcher] turns many single lookups into one call.
//
// The refusal of a RateLimit tells the time to its next turn, and that of an open
// Breaker the rest of its cool-down. A server can send it as a Retry-After header.
// Use errors.As to find this method:
//
//	RetryAfter() (time.Duration, bool)
//
// Constructors and options panic on a bad argument, with an error that wraps
// millrace.ErrInvalidArgument.
package resilience
