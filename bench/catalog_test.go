package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/suites"
)

var draw = suites.Draw{Seed: 1, Count: 24}

func TestEveryContenderComputesItsChecksum(t *testing.T) {
	for name, suite := range catalog {
		for _, c := range suite.build(draw) {
			t.Run(fmt.Sprint(name, c.Row), func(t *testing.T) {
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
	cases, err := pick("table", "13, 2", draw)
	require.NoError(t, err)
	require.Len(t, cases, 2)
	assert.Equal(t, []int{13, 2}, []int{cases[0].Row, cases[1].Row})

	_, err = pick("table", "1,99", draw)
	assert.EqualError(t, err, `suite table has no row "99"`)
	_, err = pick("tabel", "", draw)
	assert.ErrorContains(t, err, `no suite "tabel"`)
}

func TestASeedRepeatsItsRowsWhateverTheCount(t *testing.T) {
	for _, name := range []string{"monos", "pipelines"} {
		titles := func(draw suites.Draw) (titles []string) {
			cases, err := pick(name, "1,2,3,4", draw)
			require.NoError(t, err)
			for _, c := range cases {
				titles = append(titles, c.Title)
			}
			return titles
		}
		first := titles(suites.Draw{Seed: 7, Count: 4})
		assert.Equal(t, first, titles(suites.Draw{Seed: 7, Count: 40}))
		assert.NotEqual(t, first, titles(suites.Draw{Seed: 8, Count: 4}))
	}
}
