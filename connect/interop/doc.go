// Package interop tests package connect against real gRPC and PostgreSQL. It is a
// module of its own, so that the core requires neither.
package interop
