// Package chain builds Mono chains from named parts, each beside the same work
// in plain Go and in failsafe-go.
package chain

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/failsafe-go/failsafe-go"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/mono"
)

type (
	item = work.Item
	one  = mono.Mono[item]
	// A call is the plain form of a Mono. The zero item stands for an empty one.
	call = work.CallFunc
)

// A Chain is a source and the operators after it.
type Chain struct {
	source    source
	operators []operator
}

const mostOperators = 5

// Draw picks a source and one to five operators.
func Draw(random *rand.Rand) Chain {
	c := Chain{source: sources[random.IntN(len(sources))]}
	for range 1 + random.IntN(mostOperators) {
		all := operators() // anew, so that no two places share a guard
		c.operators = append(c.operators, all[random.IntN(len(all))])
	}
	return c
}

// Of returns the chain of the parts with these names. It panics if one is unknown.
func Of(sourceName string, operatorNames ...string) Chain {
	c := Chain{source: sources[slices.IndexFunc(sources, func(s source) bool { return s.name == sourceName })]}
	for _, name := range operatorNames {
		all := operators()
		c.operators = append(c.operators, all[slices.IndexFunc(all, func(o operator) bool { return o.name == name })])
	}
	return c
}

// String spells the chain out. A "call" is FromFunc(…).SubscribeOn(BoundedElastic()).
func (c Chain) String() string {
	names := []string{c.source.name}
	for _, o := range c.operators {
		names = append(names, o.name)
	}
	return strings.Join(names, ".")
}

// Mono builds the chain for one input.
func (c Chain) Mono(in item) one {
	m := c.source.mono(in)
	for i := range c.operators {
		m = c.operators[i].mono(m, in)
	}
	return m
}

func (c Chain) forks() bool {
	return c.source.forks || slices.ContainsFunc(c.operators, func(o operator) bool { return o.forks })
}

// plain is the chain as nested functions. They are put together once, as
// functions that are written out would be.
func (c Chain) plain() call {
	run := c.source.plain
	for _, o := range c.operators {
		run = o.plain(run)
	}
	return run
}

// withPolicies is plain with an executor of failsafe-go for each run of operators
// that it has policies for. It is nil if there are none.
func (c Chain) withPolicies() call {
	if !slices.ContainsFunc(c.operators, func(o operator) bool { return o.policy != nil }) {
		return nil
	}
	run := c.source.plain
	var outermostFirst []failsafe.Policy[item]
	for _, o := range c.operators {
		if o.policy != nil {
			outermostFirst = slices.Insert(outermostFirst, 0, o.policy)
			continue
		}
		run, outermostFirst = o.plain(Execute(run, outermostFirst...)), nil
	}
	return Execute(run, outermostFirst...)
}

// Execute puts inner behind policies of failsafe-go, the outermost first.
func Execute(inner call, policies ...failsafe.Policy[item]) call {
	if len(policies) == 0 {
		return inner
	}
	executor := failsafe.With(policies...)
	return func(ctx context.Context, in item) (item, error) {
		return executor.WithContext(ctx).GetWithExecution(func(e failsafe.Execution[item]) (item, error) {
			return inner(e.Context(), in)
		})
	}
}
