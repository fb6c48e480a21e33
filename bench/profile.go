package main

import (
	"errors"
	"runtime"
	"runtime/pprof"
	"strings"
)

// profile runs work and writes each profile whose path is not empty.
func profile(cpuPath, memPath string, work func() error) error {
	var cpu, mem strings.Builder
	if cpuPath != "" {
		if err := pprof.StartCPUProfile(&cpu); err != nil {
			return err
		}
	}
	err := work()
	pprof.StopCPUProfile()
	runtime.GC() // the allocation profile is as of the last collection
	return errors.Join(err, pprof.Lookup("allocs").WriteTo(&mem, 0), save(cpuPath, cpu.String()), save(memPath, mem.String()))
}
