// Package interop tests package connect against real gRPC, Connect and PostgreSQL. It
// is a module of its own, so that the core requires none of them.
package interop
