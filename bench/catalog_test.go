package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/bench/measure"
)

func TestEveryContenderComputesItsChecksum(t *testing.T) {
	for suite, build := range catalog {
		for _, c := range build() {
			t.Run(fmt.Sprint(suite, c.Row), func(t *testing.T) {
				c.Elements = c.Elements/100 + 3
				for i := range c.Contenders {
					c.Contenders[i].Elements /= 100
				}
				result, err := measure.Run(c, measure.Options{Rounds: 1})
				require.NoError(t, err)
				assert.Len(t, result.Verdicts(), len(c.Targets), "a target names a peer that is not there")
				for _, s := range result.Series {
					for _, metric := range result.Metrics {
						assert.Len(t, s.Samples[metric], 1, "%s of %s", metric, s.Name)
					}
				}
			})
		}
	}
}

func TestPick(t *testing.T) {
	cases, err := pick("table", "13, 2")
	require.NoError(t, err)
	require.Len(t, cases, 2)
	assert.Equal(t, []int{13, 2}, []int{cases[0].Row, cases[1].Row})

	_, err = pick("table", "1,99")
	assert.EqualError(t, err, `suite table has no row "99"`)
	_, err = pick("tabel", "")
	assert.ErrorContains(t, err, `no suite "tabel"`)
}
