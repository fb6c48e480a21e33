package tck

import (
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOfficialChecksAreCovered(t *testing.T) {
	file, err := os.Open("testdata/official.tsv")
	require.NoError(t, err)
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma, reader.Comment, reader.FieldsPerRecord = '\t', '#', 3
	rows, err := reader.ReadAll()
	require.NoError(t, err)

	invalid := map[string]Option{"option MaxRecursion": MaxRecursion(0), "option MaxElements": MaxElements(-1)}
	perSuite := map[string]int{}
	for _, row := range rows {
		suite, official, ours := row[0], row[1], row[2]
		perSuite[suite]++
		untested := strings.HasPrefix(official, "untested_")
		if option, ok := invalid[ours]; ok {
			_, err := newConfig([]Option{option})
			assert.Error(t, err, official)
			continue
		}
		if strings.HasPrefix(ours, "- ") {
			assert.True(t, untested, "%s needs a check", official)
			continue
		}
		checks := suites[suite].checks(flawless)
		i := slices.IndexFunc(checks, func(c check) bool { return c.name == ours })
		require.GreaterOrEqual(t, i, 0, "%s: no check %q", official, ours)
		if checks[i].optional {
			assert.True(t, untested || strings.HasPrefix(official, "optional_"), "%s must not be optional", official)
		}
	}
	assert.Equal(t, map[string]int{"publisher": 38, "blackbox": 26, "whitebox": 27, "processor": 68}, perSuite)
}
