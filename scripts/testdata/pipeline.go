package main

import (
	"context"
	"fmt"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func main() {
	fmt.Println(flux.Range(1, 5).
		PublishOn(schedulers.Parallel()).
		Map(func(i int) int { return i * i }).
		ToSlice(context.Background()))
}
