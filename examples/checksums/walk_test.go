package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWalkReadsADirectoryInBatches(t *testing.T) {
	const files = 8*entriesPerRead + 1
	dir := t.TempDir()
	for i := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o600))
	}
	assert.Len(t, slices.Collect(walk(dir)), files)

	untilFirstFile := testing.AllocsPerRun(1, func() {
		for range walk(dir) {
			break
		}
	})
	assert.Less(t, untilFirstFile, float64(files), "each entry that is read costs an allocation")
}
