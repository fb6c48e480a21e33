package resilience

import (
	"fmt"

	"github.com/millrace-go/millrace/internal/fault"
)

// configure applies the options of a constructor to config.
func configure[C any, O ~struct{ apply func(*C) }](constructor string, config *C, options []O) {
	for i, option := range options {
		apply := struct{ apply func(*C) }(option).apply
		if apply == nil {
			fault.Check(constructor).That(false, fmt.Sprint("option ", i+1), "zero", "one from this package's functions").Must()
		}
		apply(config)
	}
}
