package inspect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestAnOptionNamesItsNilArgument(t *testing.T) {
	for complaint, option := range map[string]func(){
		"Schedulers: a scheduler is nil":                    func() { inspect.Schedulers(nil) },
		"Schedulers: a scheduler is a nil *schedulers.Pool": func() { inspect.Schedulers((*schedulers.Pool)(nil)) },
		"Guards: a guard is nil":                            func() { inspect.Guards(nil) },
		"Guards: a guard is a nil *resilience.Breaker":      func() { inspect.Guards((*resilience.Breaker)(nil)) },
	} {
		assert.PanicsWithError(t, "millrace: invalid argument: "+complaint, option)
	}
}
