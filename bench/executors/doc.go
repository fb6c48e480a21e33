// Package executors shows schedulers.FromExecutor over a real pool. It is in
// this module so that the pool is no dependency of the core.
package executors
