//go:build linux

package main

import (
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A lab is what the sections share. It owns every file and server of a run,
// and close removes them all.
type lab struct {
	options
	out        *report
	root       string
	serverCore int
	loadCore   int
	spareCores []int
	key        string // the admin's, on every Atajo
	processes  []*process
	nginxRate  int // that vegeta holds against nginx; 0 until a section asks

	// These are nil until a section asks for them.
	site     *site
	services *services
	cluster  *cluster
}

func newLab(opts options, out *report) (*lab, error) {
	for _, tool := range []string{"taskset", "wrk", "nginx"} {
		if _, err := exec.LookPath(tool); err != nil {
			return nil, fmt.Errorf(`%s is not on PATH; "make bench" gets it`, tool)
		}
	}
	cores, err := allowedCores()
	if err != nil {
		return nil, err
	}
	if len(cores) < 2 {
		return nil, fmt.Errorf("two cores are needed, and this process may use %d", len(cores))
	}

	parent, err := filepath.Abs(opts.dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(parent, "bench-")
	if err != nil {
		return nil, err
	}

	l := &lab{options: opts, out: out, root: root, loadCore: cores[0], serverCore: cores[len(cores)-1]}
	l.spareCores, l.key = cores[1:len(cores)-1], cryptorand.Text()
	out.printf("Servers on core %d, wrk on core %d with %d connections. Rounds: %d; tables show medians.",
		l.serverCore, l.loadCore, l.connections, l.rounds)
	return l, nil
}

func (l *lab) close() {
	for _, p := range slices.Backward(l.processes) {
		p.kill()
	}
	if err := errors.Join(l.services.close(), os.RemoveAll(l.root)); err != nil {
		l.out.printf("Could not clean up: %v", err)
	}
}

// printLogs writes the last words of each server that has any.
func (l *lab) printLogs(w io.Writer) {
	for _, p := range l.processes {
		if tail := p.logTail(); tail != "" {
			fmt.Fprintf(w, "\nThe log of %s ends:\n%s\n\n", p.name, tail)
		}
	}
}

// mkdir makes a new folder that lasts until close.
func (l *lab) mkdir(name string) (string, error) {
	return os.MkdirTemp(l.root, name+"-")
}

// random returns a generator that gives the same numbers in every run with the same seed.
func (l *lab) random() *rand.Rand {
	return rand.New(rand.NewPCG(l.seed, 0))
}

// freeAddrs returns n different loopback addresses that nothing listens on.
func freeAddrs(n int) ([]string, error) {
	addrs := make([]string, n)
	for i := range addrs {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer ln.Close()
		addrs[i] = ln.Addr().String()
	}
	return addrs, nil
}
