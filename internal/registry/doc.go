// Package registry lists every operator once, and holds each to the Reactive
// Streams rules and to the promises in the doc of package flux. It is all tests.
//
// # Adding an operator
//
// Give it a row in its family's rows_*_test.go file:
//
//	var _ = rows(
//		op("Flux.Buffer", 3, func(_ *env, f F) flux.Flux[[]item] { return f.Buffer(3) }),
//		monoOp("Mono.Map", 0, func(e *env, m M) M { return m.Map(e.same) }),
//		source("flux.Range", func(_ *env, n int) flux.Flux[int] { return flux.Range(0, n) }),
//		testedBy("Flux.ToSlice", "TestConsumers"),
//	)
//
// A row starts with the exported names that it covers, as Type.Method or
// package.Function, separated by spaces. The number is its read-ahead: the most
// elements it holds while its subscriber asks for nothing, or collects. The
// function applies it to a source of items, and may return any publisher; one of
// windows or groups must be flattened first. Traits, listed in row_test.go, come
// last. What is not a stream, such as an option, names its test with testedBy.
//
// Take every argument from the env (args_test.go): callbacks, further sources,
// the scheduler. That is where faults are injected. A callback of your own calls
// e.hit, or e.try if it can fail. Durations are 1 to 5 ticks, or long.
//
// # Accounting
//
// Each item that a source sends has a number of its own, and must be delivered
// or discarded exactly once. Items are found inside slices, maps and structs. A
// callback that uses one up says so with e.use. A constant, such as a fallback,
// is item(0), which is not followed.
//
// # Random pipelines
//
// A row that makes an F of an F is also strung together with others at random.
// To have an operator's results compared with a slice too, give it a step in
// steps_test.go.
//
// # Running
//
//	go test ./internal/registry -run 'TestOperators/Flux.Buffer'
//	go test ./internal/registry -run '^$' -bench 'Operators/Flux.Buffer' -cpu 1,2,8
package registry
