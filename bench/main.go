// Bench measures Millrace beside other libraries and hand-written code, and
// prints the ratios against their targets. It runs on Unix, from any directory
// of the checkout:
//
//	make bench
//	make bench ARGS='-rows 1,3 -millrace -time 1s -cpuprofile cpu.prof'
//	make bench ARGS='-suite latency'
//	make bench ARGS='-markdown table.md -svg chart.svg'
//
// A wrong checksum is an error. A missed target is only reported.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/report"
)

var (
	suite      = flag.String("suite", "table", "what to measure: "+suiteNames())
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
	cases, err := pick(*suite, *rowList)
	if err != nil {
		return err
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
		for _, c := range cases {
			result, err := measure.Run(c, options)
			if err != nil {
				return err
			}
			fmt.Println(report.Text(result))
			results = append(results, result)
		}
		return nil
	})
	if err != nil {
		return err
	}
	fmt.Println(report.Summary(results))
	return errors.Join(save(*markdown, report.Markdown(results, caption)), save(*svg, report.Chart(results, caption)))
}

// save writes an output that was asked for by naming its path.
func save(path, content string) error {
	if path == "" {
		return nil
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
