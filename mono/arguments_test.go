package mono_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func TestABadArgumentNamesTheMonoOperator(t *testing.T) {
	type number = mono.Mono[int]
	m := mono.Just(1)
	for name, bad := range map[string]number{
		"FlatMap":           m.FlatMap[int](nil),
		"DelayElement":      m.DelayElement(-1),
		"Take":              m.Take(-1),
		"Handle":            m.Handle[int](nil),
		"Create":            mono.Create[int](nil),
		"Cache":             m.Cache(mono.TTL(-1)),
		"PublishWith":       m.PublishWith[int](nil),
		"Transform":         m.Transform[int](nil),
		"ZipWith":           m.ZipWith[int, int](m, nil),
		"ZipWhen":           m.ZipWhen[int, int](nil, nil),
		"FilterWhen":        m.FilterWhen[mono.Mono[bool]](nil),
		"DelayUntil":        m.DelayUntil[int, number](nil),
		"DoOnSuccess":       m.DoOnSuccess(nil),
		"RepeatWhenEmpty":   m.RepeatWhenEmpty[int](nil),
		"FromSupplier":      mono.FromSupplier[int](nil),
		"FromRunnable":      mono.FromRunnable(nil).Then(m),
		"Using":             mono.Using[int, int](nil, nil, nil),
		"SequenceEqualFunc": mono.SequenceEqualFunc[int, int](m, m, nil).Then(m),
		"Guard":             m.Guard((*resilience.Bulkhead)(nil)),
	} {
		_, err := bad.Block(t.Context())
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument, name)
		assert.ErrorContains(t, err, ": "+name+": ")
	}
}
