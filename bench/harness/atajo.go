//go:build linux

package harness

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"atajo/bench/dataset"
)

// SharedHost is the default domain of servers that share a database, at the same time or one after another. It has no
// port, because each of them listens on a different one.
const SharedHost = "localhost"

// TrustLoopbackFlag makes a server take the client's address from the X-Forwarded-For header of generated visits.
const TrustLoopbackFlag = "--trusted-proxies=127.0.0.1/32"

// Atajo is a running "atajo serve".
type Atajo struct {
	Server
	// DataDir is the server's data directory.
	DataDir string
	// APIKey authenticates the calls that are made through this value. It starts as the admin's key.
	APIKey string
	// Host is the server's default domain, for the Host header.
	Host string
}

// StartAtajo starts a server with a new data directory, and waits until it is ready. The server has its default
// settings, except that the rate limit on creates is off, and except for the given flags.
func (h *Harness) StartAtajo(ctx context.Context, flags ...string) (*Atajo, error) {
	if err := h.ensureBinary(ctx); err != nil {
		return nil, err
	}
	return h.StartBinary(ctx, h.Binary, flags...)
}

// StartBinary is like StartAtajo, but runs the given atajo program.
func (h *Harness) StartBinary(ctx context.Context, binary string, flags ...string) (*Atajo, error) {
	dataDir, err := h.TempDir("data")
	if err != nil {
		return nil, err
	}
	return h.startAtajoIn(ctx, binary, dataDir, flags...)
}

// StartAtajoOn is like StartAtajo, but the server runs on a generated database and trusts X-Forwarded-For. The caller
// must kill the server before the database grows again.
func (h *Harness) StartAtajoOn(ctx context.Context, db *dataset.Database, flags ...string) (*Atajo, error) {
	if err := h.ensureBinary(ctx); err != nil {
		return nil, err
	}
	dbFlags := []string{"--base-url", "http://" + SharedHost, TrustLoopbackFlag}
	if db.PostgresURL != "" {
		dbFlags = append(dbFlags, "--database", db.PostgresURL)
	}
	a, err := h.startAtajoIn(ctx, h.Binary, db.DataDir, append(dbFlags, flags...)...)
	if err != nil {
		return nil, err
	}
	a.Host = SharedHost
	return a, nil
}

// startAtajoIn is like StartBinary, but uses the given data directory, which an earlier server may have used.
func (h *Harness) startAtajoIn(ctx context.Context, binary, dataDir string, flags ...string) (*Atajo, error) {
	logDir, err := h.TempDir("atajo")
	if err != nil {
		return nil, err
	}
	addrs, err := freeAddrs(2)
	if err != nil {
		return nil, err
	}

	a := &Atajo{
		Server:  newServer(addrs[0]),
		DataDir: dataDir,
		APIKey:  h.adminKey,
		Host:    strings.Replace(addrs[0], "127.0.0.1", "localhost", 1),
	}
	a.OpsAddr = addrs[1]
	args := append([]string{
		"serve",
		"--data", dataDir,
		"--listen", a.Addr,
		"--ops-listen", a.OpsAddr,
		"--admin-key", a.APIKey,
		"--rate-limit", "off",
	}, flags...)
	a.Process, err = h.startProcess(ctx, "Atajo", logDir, binary, args...)
	if err != nil {
		return nil, err
	}
	return a, a.WaitUntil(ctx, func() error {
		_, err := a.Call(ctx, http.MethodGet, a.Addr, "/-/ready", nil)
		return err
	})
}

// ensureBinary compiles Atajo as "make build" does, unless the harness has a binary already.
func (h *Harness) ensureBinary(ctx context.Context) error {
	if h.Binary != "" {
		return nil
	}
	binary := filepath.Join(h.tempRoot, "atajo")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", binary, "atajo/cmd/atajo")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build atajo: %w\n%s", err, output)
	}
	h.Binary = binary
	return nil
}
