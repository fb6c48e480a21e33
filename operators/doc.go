// Package operators holds the operators as functions over [millrace.Publisher]. Most programs
// use them through the methods of flux.Flux and mono.Mono. Package flux has the full docs, and
// the rules that every operator keeps.
package operators
