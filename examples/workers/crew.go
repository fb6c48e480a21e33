package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// A crew is the worker processes.
type crew struct {
	inputs  []io.Closer
	running sync.WaitGroup
}

var errNoWorkers = errors.New("every worker has ended")

func (c *crew) hire(broker, address, database string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	worker := exec.Command(self, "-broker", broker, "-join", address, "-db", database)
	worker.Stdout, worker.Stderr = os.Stdout, os.Stderr
	input, err := worker.StdinPipe()
	if err != nil {
		return err
	}
	if err := worker.Start(); err != nil {
		return err
	}
	fmt.Printf("worker %d started\n", worker.Process.Pid)
	c.inputs = append(c.inputs, input)
	c.running.Go(func() {
		if err := worker.Wait(); err != nil {
			fmt.Fprintf(os.Stderr, "worker %d was lost: %v\n", worker.Process.Pid, err)
		}
	})
	return nil
}

// dismiss has the workers drain, and waits for them.
func (c *crew) dismiss() {
	for _, input := range c.inputs {
		_ = input.Close() // that of a lost worker is closed already
	}
	c.running.Wait()
}
