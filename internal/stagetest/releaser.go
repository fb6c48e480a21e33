package stagetest

import "github.com/millrace-go/millrace/internal/single"

// Releasing returns a Releaser for one subscription, which calls release once.
func Releasing(release func(outcome error) error) single.Releaser {
	resources := &single.Resources[int]{Release: func(_ int, outcome error) *single.Node[struct{}] {
		return single.Ended[struct{}](release(outcome))
	}}
	resources.Use(0)
	return resources
}
