// Bench measures Millrace beside other libraries and hand-written code, and
// prints the ratios against their targets. It runs on Unix, from any directory
// of the checkout:
//
//	make bench
//	make bench ARGS='-rows 1,3 -millrace -time 1s -cpuprofile cpu.prof'
//	make bench ARGS='-suite calls,latency'
//	make bench ARGS='-suite monos -seed 42 -rows 7 -time 1s -cpuprofile cpu.prof'
//	make bench ARGS='-markdown table.md -svg chart.svg'
//
// A wrong checksum is an error. A missed target is only reported.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/report"
	"github.com/millrace-go/millrace/bench/suites"
)

const defaultSuites = "table,monos,pipelines"

var (
	suiteList  = flag.String("suite", "", "a list of what to measure: "+suiteNames()+"\n(default "+defaultSuites+"; table with -rows, -markdown or -svg)")
	seed       = flag.Uint64("seed", 0, "repeats the draws of monos and pipelines (default a new one)")
	draws      = flag.Int("draws", 96, "how many chains or pipelines to draw")
	rowList    = flag.String("rows", "", "the rows to run, such as 1,3 (default all)")
	rounds     = flag.Int("rounds", 5, "samples of each contender")
	sampleTime = flag.Duration("time", 60*time.Millisecond, "the least time that a sample takes")
	skipPeers  = flag.Bool("millrace", false, "run only Millrace")
	cpuProfile = flag.String("cpuprofile", "", "write a CPU profile to this `file`; implies -millrace")
	memProfile = flag.String("memprofile", "", "write an allocation profile to this `file`; implies -millrace")
	markdown   = flag.String("markdown", "", "write a Markdown table to this `file`")
	svg        = flag.String("svg", "", "write a chart to this `file`")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	if *rounds < 1 {
		return fmt.Errorf("-rounds is %d, want at least 1", *rounds)
	}
	if *draws < 1 {
		return fmt.Errorf("-draws is %d, want at least 1", *draws)
	}
	draw := suites.Draw{Seed: cmp.Or(*seed, 1+rand.Uint64N(1e9)), Count: *draws}
	names, err := chosenSuites()
	if err != nil {
		return err
	}
	cases := map[string][]measure.Case{}
	for _, name := range names {
		if cases[name], err = pick(name, *rowList, draw); err != nil {
			return err
		}
	}
	caption := fmt.Sprintf("Medians of %d interleaved samples; %s, %s/%s, %d cores. A ratio is a cost over the first contender's.",
		*rounds, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	fmt.Print(caption, "\n\n")

	options := measure.Options{
		Rounds:     *rounds,
		SampleTime: *sampleTime,
		SkipPeers:  *skipPeers || *cpuProfile != "" || *memProfile != "",
	}
	var results []measure.Result
	err = profile(*cpuProfile, *memProfile, func() error {
		for _, name := range names {
			if results, err = runSuite(name, cases[name], draw, options); err != nil {
				return fmt.Errorf("suite %s: %w", name, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(save(*markdown, report.Markdown(results, caption)), save(*svg, report.Chart(results, caption)))
}

func chosenSuites() ([]string, error) {
	if *rowList == "" && *markdown == "" && *svg == "" {
		return strings.Split(cmp.Or(*suiteList, defaultSuites), ","), nil
	}
	if strings.Contains(*suiteList, ",") {
		return nil, fmt.Errorf("-rows, -markdown and -svg are for one suite, not %s", *suiteList)
	}
	return []string{cmp.Or(*suiteList, "table")}, nil
}

// runSuite prints each result as it comes, and then the summary.
func runSuite(name string, cases []measure.Case, draw suites.Draw, options measure.Options) ([]measure.Result, error) {
	flags := "-suite " + name
	if catalog[name].drawn {
		flags += fmt.Sprintf(" -seed %d -draws %d", draw.Seed, draw.Count)
	}
	fmt.Printf("== %s\n\n", flags)
	var results []measure.Result
	for _, c := range cases {
		result, err := measure.Run(c, options)
		if err != nil {
			return nil, err
		}
		fmt.Println(report.Text(result))
		results = append(results, result)
	}
	if catalog[name].drawn {
		fmt.Print(report.Ranking(results))
	}
	fmt.Printf("%s: %s\n\n", flags, report.Summary(results))
	return results, nil
}

// save writes an output that was asked for by naming its path.
func save(path, content string) error {
	if path == "" {
		return nil
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
