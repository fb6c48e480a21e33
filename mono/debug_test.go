package mono_test

import (
	"context"
	"fmt"
	"io"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func ExampleMono_Name() {
	_, err := mono.Error[int](io.EOF).Name("lookup").Block(context.Background())
	fmt.Println(err)
	// Output: EOF [at lookup]
}

func ExampleMono_Checkpoint() {
	_, err := mono.Error[int](io.EOF).Checkpoint("parse").Block(context.Background())
	fmt.Println(err)
	// Output: EOF [at parse (debug_test.go:19)]
}

func ExampleMono_Tag() {
	fmt.Println(mono.Just(1).Name("lookup").Tag("table", "users").Explain())
	// Output:
	// Pipeline "lookup" "table"="users"
	// STAGE  RUNS ON  CONCURRENCY  HOLDS
	// Just   -        -            -
	// In flight: at most 0 held by these stages.
}

func ExampleMono_Explain() {
	fmt.Println(mono.Just(1).SubscribeOn(schedulers.Single()).Explain())
	// Output:
	// STAGE        RUNS ON         CONCURRENCY  HOLDS
	// Just         single (cap 1)  -            -
	// SubscribeOn  single (cap 1)  -            -
	// In flight: at most 0 held by these stages.
}
