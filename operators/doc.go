// Package operators holds each operator once, as a function over
// [millrace.Publisher]. The fluent methods of flux.Flux and mono.Mono call these
// functions, and package flux states the rules that all of them keep.
package operators
