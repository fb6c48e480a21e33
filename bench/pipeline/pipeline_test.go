package pipeline

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/bench/measure"
)

func TestEveryPartAgreesWithItsPeers(t *testing.T) {
	var pipelines []Pipeline
	for _, s := range sources {
		for _, e := range exits {
			pipelines = append(pipelines, Of(s.name, []string{"Map"}, e.name))
		}
	}
	for _, s := range stages {
		// The second pipeline has errgroup and conc as peers, in place of ro.
		pipelines = append(pipelines, Of("FromSlice", []string{s.name}, "ForEach"), Of("FromSlice", []string{"MapAsync", s.name}, "ForEach"))
	}
	for _, p := range pipelines {
		c := p.Under(Load{Goroutines: 2})
		c.Elements = 5 * batchSize
		_, err := measure.Run(c, measure.Options{Rounds: 1})
		assert.NoError(t, err, c.Title)
	}
}
