package rows

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"text/template"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
)

const compileTime measure.Metric = "s of CPU"

// userPackage is a program with a pipeline for each of a number of struct types.
//
//go:embed userpackage.go.tmpl
var userPackage string

func compile() measure.Case {
	return measure.Case{
		Row: 16, Title: "Compile 10 element types, 5 operators each", Elements: 10, Checksum: work.SumOf(work.Identity),
		Metrics:    []measure.Metric{compileTime},
		Contenders: []measure.Contender{measure.Millrace(compileAndRun)},
		Targets:    []measure.Target{measure.AtMost(3, compileTime)},
	}
}

// compileAndRun calls the compiler itself: the build cache cannot answer, and
// neither dependencies nor linking count. The program prints the checksum.
func compileAndRun(t *measure.Trial) (checksum int, err error) {
	dir, err := os.MkdirTemp("", "millrace-bench")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	source, imports := filepath.Join(dir, "main.go"), filepath.Join(dir, "importcfg")
	archive, program := filepath.Join(dir, "main.a"), filepath.Join(dir, "main")
	if err := writeUserPackage(source, imports, t.N); err != nil {
		return 0, err
	}

	compiler := exec.Command("go", "tool", "compile", "-p", "main", "-complete", "-pack", "-importcfg", imports, "-o", archive, source)
	var printed []byte
	for _, step := range []*exec.Cmd{
		compiler,
		exec.Command("go", "tool", "link", "-s", "-importcfg", imports, "-o", program, archive),
		exec.Command(program),
	} {
		if printed, err = output(step); err != nil {
			return 0, err
		}
	}
	t.Report(compileTime, (compiler.ProcessState.UserTime() + compiler.ProcessState.SystemTime()).Seconds())
	return strconv.Atoi(string(printed))
}

func writeUserPackage(sourcePath, importsPath string, types int) error {
	var source bytes.Buffer
	if err := template.Must(template.New("main.go").Parse(userPackage)).Execute(&source, types); err != nil {
		return err
	}
	imports, err := output(exec.Command("go", "list", "-export", "-deps",
		"-f", "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}", "fmt", "github.com/millrace-go/millrace/flux"))
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(sourcePath, source.Bytes(), 0o600), os.WriteFile(importsPath, imports, 0o600))
}

func output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, printed)
	}
	return printed, nil
}
