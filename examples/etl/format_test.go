package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCSVLoadsLikeJSONLinesAndResumes(t *testing.T) {
	sample, err := os.ReadFile("testdata/payments.csv")
	require.NoError(t, err)
	saved := filepath.Join(t.TempDir(), "saved.CSV")
	text := strings.NewReplacer(",", ";", "\n", "\r\n", "account", "Account").Replace("\uFEFFPayments,,,\n,,,\n" + string(sample))
	require.NoError(t, os.WriteFile(saved, []byte(text), 0o600))

	for input, firstLine := range map[string]int64{"testdata/payments.jsonl": 1, "testdata/payments.csv": 2, saved: 4} {
		books := newTrial(t).books
		for range 2 {
			require.NoError(t, load(t.Context(), input, books))
		}
		stored, letters := contents(t, books)
		euroCents := map[string]int64{}
		for _, r := range stored {
			euroCents[r.ID] = r.euroCents
		}
		assert.Equal(t, map[string]int64{"p1": 1250, "p2": 9108, "p3": -351, "p6": 4200, "p7": 73}, euroCents, input)
		var bad []int64
		for _, letter := range letters {
			bad = append(bad, letter.Line-firstLine)
		}
		assert.ElementsMatch(t, []int64{3, 4, 6}, bad, input)
	}
}
