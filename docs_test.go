package millrace_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readAll returns the files of the checkout that have the extension, by path.
func readAll(t *testing.T, extension string) map[string]string {
	files, checkout := map[string]string{}, os.DirFS(".")
	require.NoError(t, fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (name[0] == '.' || name == "bin" || name == "dist") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != extension {
			return err
		}
		content, err := fs.ReadFile(checkout, name)
		files[name] = string(content)
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestSnippetsComeFromCompiledCode(t *testing.T) {
	var code strings.Builder
	for _, source := range readAll(t, ".go") {
		code.WriteString(squeeze(source))
	}
	snippet := regexp.MustCompile("(?s)```go\r?\n(.*?)```")
	for name, page := range readAll(t, ".md") {
		for _, match := range snippet.FindAllStringSubmatch(page, -1) {
			if !strings.Contains(code.String(), squeeze(match[1])) {
				t.Errorf("%s has a snippet that is in no Go file:\n%s", name, match[1])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]+)[#)]`)
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for name, page := range readAll(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			_, err := os.Stat(path.Join(path.Dir(name), match[1]))
			assert.NoError(t, err, "a link in %s", name)
		}
	}
}
