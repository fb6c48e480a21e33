package chain

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/bench/measure"
)

func TestEveryPartAgreesWithItsPeers(t *testing.T) {
	var chains []Chain
	for _, s := range sources {
		chains = append(chains, Of(s.name))
	}
	for _, o := range operators() {
		// The second chain gives the operator some empty Monos.
		chains = append(chains, Of("call", o.name), Of("call", "Filter", o.name))
	}
	for _, chain := range chains {
		for _, c := range []measure.Case{chain.InFlatMap(), chain.ForEachRequest()} {
			c.Elements = 20
			_, err := measure.Run(c, measure.Options{Rounds: 1})
			assert.NoError(t, err, c.Title)
		}
	}
}
