// Package streamctx is what a subscription's context can carry: typed values,
// which reach every callback across every hop, a log handler that prints them,
// and hooks.
package streamctx
