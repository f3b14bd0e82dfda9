//go:build linux

package harness

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"atajo/bench/dataset"
)

// Config holds the settings that apply to every measurement.
type Config struct {
	// Rounds is the number of measured turns that each side gets.
	Rounds int
	// WarmUpLength is the length of each side's first turn, which is not measured.
	WarmUpLength time.Duration
	// Connections is the number of connections that a load generator keeps open.
	Connections int
	// Seed seeds every generator that NewRand returns.
	Seed uint64
	// Dir is the directory in which the run's temporary directory is made.
	Dir string
	// Binary is the path of the atajo program. If it is empty, the harness builds the program when it first starts a
	// server, and sets the field.
	Binary string
	// ProfileDir is where to save a CPU profile of each Atajo's first measured turn in a comparison. It may be empty.
	ProfileDir string
}

// Harness owns every process and file of a run. Close removes them all.
type Harness struct {
	Config
	// Report receives the run's output.
	Report *Report

	// ServerCore is the core that the measured servers share.
	ServerCore int
	// LoadCore is the core of the load generator.
	LoadCore int
	// SpareCores are all other cores that this process may use. There are none on a machine with two.
	SpareCores []int

	tempRoot  string
	adminKey  string // the admin's API key on every Atajo server
	processes []*Process
	services  *Services // nil until a scenario asks for them
}

// New checks that the machine has the tools and cores for a run, creates the run's temporary directory, and prints the
// first line of the report.
func New(config Config, report *Report) (*Harness, error) {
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
	tempRoot, err := makeTempRoot(config.Dir)
	if err != nil {
		return nil, err
	}

	last := len(cores) - 1
	h := &Harness{
		Config:     config,
		Report:     report,
		ServerCore: cores[last],
		LoadCore:   cores[0],
		SpareCores: cores[1:last],
		tempRoot:   tempRoot,
		adminKey:   cryptorand.Text(),
	}
	report.Printf("Servers on core %d, wrk on core %d with %d connections. Rounds: %d; tables show medians.",
		h.ServerCore, h.LoadCore, h.Connections, h.Rounds)
	return h, nil
}

// makeTempRoot creates a new directory in parent, and returns its absolute path.
func makeTempRoot(parent string) (string, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "bench-")
}

// Close kills every process that the harness started, and removes the run's files. A failure goes to the report.
func (h *Harness) Close() {
	for _, p := range slices.Backward(h.processes) {
		p.Kill()
	}
	if err := errors.Join(h.services.close(), os.RemoveAll(h.tempRoot)); err != nil {
		h.Report.Printf("Could not clean up: %v", err)
	}
}

// PrintLogs writes the end of the log of each server that has logged anything.
func (h *Harness) PrintLogs(w io.Writer) {
	for _, p := range h.processes {
		if tail := p.logTail(); tail != "" {
			fmt.Fprintf(w, "\nThe log of %s ends:\n%s\n\n", p.Name, tail)
		}
	}
}

// TempDir creates a new directory whose name begins with prefix. Close removes it.
func (h *Harness) TempDir(prefix string) (string, error) {
	return os.MkdirTemp(h.tempRoot, prefix+"-")
}

// NewRand returns a new random number generator. All generators with the same Config.Seed give the same sequence.
func (h *Harness) NewRand() *rand.Rand {
	return rand.New(rand.NewPCG(h.Seed, 0))
}

// NewDatabase creates an empty dataset.Database with a temporary data directory. It uses SQLite if postgresURL is "".
func (h *Harness) NewDatabase(ctx context.Context, postgresURL string) (*dataset.Database, error) {
	dataDir, err := h.TempDir("dataset")
	if err != nil {
		return nil, err
	}
	return dataset.NewDatabase(ctx, h.NewRand(), dataDir, postgresURL)
}
