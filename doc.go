// Package millrace holds the three Reactive Streams interfaces and the errors
// that every other package of the module shares. Pipelines are built with the
// packages flux and mono.
package millrace
