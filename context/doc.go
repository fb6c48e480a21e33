// Package streamctx is what a subscription's context can carry.
package streamctx
