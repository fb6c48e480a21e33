package chain

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
)

const concurrency = 16

// InFlatMap compares the chain, 16 at a time, with its peers.
func (c Chain) InFlatMap() measure.Case {
	plain := c.plain()
	contenders := []measure.Contender{
		measure.Millrace(func(t *measure.Trial) (int, error) {
			return work.SumItems(t.Ctx, work.Items(t.N).FlatMap(c.Mono, concurrency))
		}),
		measure.Library("rill, in ForEach", work.InRill(plain, concurrency)),
		measure.Library("rill, to a consumer", work.InRillStream(plain, concurrency)),
		measure.Library("errgroup", work.InErrGroup(plain, concurrency)),
	}
	if guarded := c.withPolicies(); guarded != nil {
		contenders = append(contenders, measure.Library("failsafe-go, in rill", work.InRill(guarded, concurrency)))
	}
	return c.newCase("In FlatMap: ", contenders)
}

// ForEachRequest compares the chain with its peers where 32 goroutines each build it and block on it.
func (c Chain) ForEachRequest() measure.Case {
	contenders := []measure.Contender{
		measure.Millrace(work.ForEachRequest(func(ctx context.Context, in item) (item, error) {
			v, _, err := c.Mono(in).BlockOptional(ctx)
			return v, err
		})),
		measure.Library("errgroup", work.ForEachRequest(c.offTheCaller())),
	}
	if guarded := c.withPolicies(); guarded != nil {
		contenders = append(contenders, measure.Library("failsafe-go", work.ForEachRequest(guarded)))
	}
	return c.newCase("For each request: ", contenders)
}

func (c Chain) newCase(where string, contenders []measure.Contender) measure.Case {
	return measure.Case{
		Title: where + c.String(), Elements: 1e4, Checksum: work.SumOfCalls(c.plain()),
		Contenders: contenders, Targets: []measure.Target{measure.OverBestPeer(1)},
	}
}

// offTheCaller is the plain chain in an errgroup, unless it has one of its own.
func (c Chain) offTheCaller() call {
	plain := c.plain()
	if c.forks() {
		return plain
	}
	return func(ctx context.Context, in item) (v item, err error) {
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() (err error) { v, err = plain(ctx, in); return err })
		err = group.Wait()
		return v, err
	}
}
