package millrace_test

import (
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/millrace-go/millrace"

// layers lists the top folders from the bottom up. A folder may import itself and those below it.
var layers = [][]string{
	{"."},
	{"internal"},
	{"context"},
	{"schedulers"},
	{"resilience"},
	{"operators"},
	{"mono"},
	{"flux"},
	{"sinks", "connect", "inspect", "delivery"},
	{"tck", "streamtest"},
	{"contrib", "bench", "scripts"},
	{"examples"},
}

func layerOf(t *testing.T, folder string) int {
	layer := slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) })
	require.NotEqual(t, -1, layer, "%s is in no layer", folder)
	return layer
}

func TestImportsRunDownward(t *testing.T) {
	for name, source := range readAll(t, ".go") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		importer, _, nested := strings.Cut(name, "/")
		if !nested {
			importer = "."
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			if rest, ours := strings.CutPrefix(imported, module+"/"); ours {
				if folder, _, _ := strings.Cut(rest, "/"); folder != importer {
					assert.Less(t, layerOf(t, folder), layerOf(t, importer), "%s imports %s", name, imported)
				}
			}
		}
	}
}
