package registry

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const moduleRoot = "../.."

// exported returns the functions and methods of the packages of operators, each
// with whether it has an Example whose output is checked.
func exported(t *testing.T) map[string]bool {
	api := map[string]bool{}
	add := func(prefix string, funcs []*doc.Func) {
		for _, f := range funcs {
			api[prefix+"."+f.Name] = slices.ContainsFunc(f.Examples, func(e *doc.Example) bool { return e.Output != "" })
		}
	}
	for _, name := range []string{"flux", "mono", "sinks"} {
		pkg := readPackage(t, name)
		add(name, pkg.Funcs)
		for _, typ := range pkg.Types {
			add(name, typ.Funcs)
			add(typ.Name, typ.Methods)
		}
	}
	require.Contains(t, api, "Flux.Map")
	return api
}

func readPackage(t *testing.T, name string) *doc.Package {
	paths, err := filepath.Glob(filepath.Join(moduleRoot, name, "*.go"))
	require.NoError(t, err)
	positions := token.NewFileSet()
	files := make([]*ast.File, len(paths))
	for i, path := range paths {
		files[i], err = parser.ParseFile(positions, path, nil, parser.ParseComments)
		require.NoError(t, err)
	}
	pkg, err := doc.NewFromFiles(positions, files, name)
	require.NoError(t, err)
	return pkg
}

func TestEveryOperatorHasARow(t *testing.T) {
	missing := exported(t)
	for _, r := range registry {
		for _, name := range r.names {
			delete(missing, name)
		}
	}
	assert.Empty(t, slices.Sorted(maps.Keys(missing)), "see this package's doc on how to add a row")
}

func TestEveryOperatorHasAnExample(t *testing.T) {
	missing := exported(t)
	maps.DeleteFunc(missing, func(_ string, hasExample bool) bool { return hasExample })
	assert.Empty(t, slices.Sorted(maps.Keys(missing)))
}

// TestRowsNameWhatExists leaves out the rows of other packages, such as connect.
func TestRowsNameWhatExists(t *testing.T) {
	api, tests, owners := exported(t), testNames(t), map[string]bool{}
	owner := func(name string) string { before, _, _ := strings.Cut(name, "."); return before }
	for name := range api {
		owners[owner(name)] = true
	}
	for _, r := range registry {
		for _, name := range r.names {
			_, exists := api[name]
			assert.True(t, exists || !owners[owner(name)], "a row names %s, which is not exported", name)
		}
		assert.True(t, r.test == "" || tests[r.test], "the row of %v names %s, which is no test", r.names, r.test)
	}
}

func testNames(t *testing.T) map[string]bool {
	names, declaration := map[string]bool{}, regexp.MustCompile(`(?m)^func ((?:Test|Example)\w+)\(`)
	module := os.DirFS(moduleRoot)
	require.NoError(t, fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(module, path)
		for _, match := range declaration.FindAllSubmatch(text, -1) {
			names[string(match[1])] = true
		}
		return err
	}))
	return names
}
