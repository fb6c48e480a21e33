package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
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

// packageDirs gives the folder of each package that the pages may name.
var packageDirs = map[string]string{
	"millrace": "..", "flux": "../flux", "mono": "../mono", "sinks": "../sinks",
	"connect": "../connect", "resilience": "../resilience", "streamctx": "../context",
}

var (
	codeSpan   = regexp.MustCompile("`([^` \n]+)`")
	reactorRow = regexp.MustCompile(`(?m)^\| ([a-z]\w*) \| ([^|]+) \|`)
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// exportedNames returns each package.Name, and each Type.Method of flux and mono.
func exportedNames(t *testing.T) map[string]bool {
	t.Helper()
	names := map[string]bool{}
	for pkg, dir := range packageDirs {
		paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			ast.FileExports(file)
			noteDeclarations(names, pkg, file)
		}
	}
	return names
}

func noteDeclarations(names map[string]bool, pkg string, file *ast.File) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			owner := pkg
			if node.Recv != nil {
				owner, _, _ = strings.Cut(types.ExprString(node.Recv.List[0].Type), "[")
			}
			names[strings.TrimPrefix(owner, "*")+"."+node.Name.Name] = true
			return false
		case *ast.TypeSpec:
			names[pkg+"."+node.Name.Name] = true
		case *ast.ValueSpec:
			for _, name := range node.Names {
				names[pkg+"."+name.Name] = true
			}
		}
		return true
	})
}

func TestEveryNameOnTheOperatorPagesExists(t *testing.T) {
	exported := exportedNames(t)
	for _, page := range []string{"reactor.md", "operators.md"} {
		spans := codeSpan.FindAllStringSubmatch(readText(t, page), -1)
		require.NotEmpty(t, spans, page)
		for _, span := range spans {
			assert.True(t, exported[span[1]], "%s names %s, which does not exist", page, span[1])
		}
	}
}

type reactorMethod struct{ owner, name string }

// reactorForms returns the Millrace column of reactor.md.
func reactorForms(t *testing.T) map[reactorMethod]string {
	t.Helper()
	forms := map[reactorMethod]string{}
	for _, section := range strings.Split(readText(t, "reactor.md"), "\n## ")[1:] {
		owner, table, _ := strings.Cut(section, "\n")
		for _, row := range reactorRow.FindAllStringSubmatch(table, -1) {
			forms[reactorMethod{owner, row[1]}] = row[2]
		}
	}
	return forms
}

func TestEveryReactorMethodHasARow(t *testing.T) {
	var want []reactorMethod
	const headerLines = 2
	for _, line := range slices.Collect(strings.Lines(readText(t, "testdata/reactor-names.tsv")))[headerLines:] {
		owner, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		want = append(want, reactorMethod{owner, name})
	}
	assert.ElementsMatch(t, want, slices.Collect(maps.Keys(reactorForms(t))))
}

// A name counts as kept only on its own type, or as a function of that type's package.
func TestThreeQuartersKeepReactorsName(t *testing.T) {
	forms, kept := reactorForms(t), 0
	for method, form := range forms {
		owner, name := strings.Replace(method.owner, "ConnectableFlux", "Connectable", 1), method.name
		if strings.Contains(strings.ToLower(form), strings.ToLower("`"+owner+"."+name+"`")) {
			kept++
		}
	}
	t.Logf("%d of %d methods keep their name", kept, len(forms))
	assert.Positive(t, kept)
	assert.GreaterOrEqual(t, 4*kept, 3*len(forms))
}
