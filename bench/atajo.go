//go:build linux

package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An atajo is a running "atajo serve".
type atajo struct {
	server
	opsAddr string
	data    string // its folder
	key     string
	host    string // the default domain, for the Host header
}

// startAtajo returns a ready, empty server. Its settings are the defaults,
// apart from the creation limit and the extra flags.
func (l *lab) startAtajo(ctx context.Context, extra ...string) (*atajo, error) {
	data, err := l.mkdir("data")
	if err != nil {
		return nil, err
	}
	return l.startAtajoIn(ctx, data, extra...)
}

// startAtajoIn is startAtajo with a data folder that may have been used before.
func (l *lab) startAtajoIn(ctx context.Context, data string, extra ...string) (*atajo, error) {
	if err := l.build(ctx); err != nil {
		return nil, err
	}
	dir, err := l.mkdir("atajo")
	if err != nil {
		return nil, err
	}
	addrs, err := freeAddrs(2)
	if err != nil {
		return nil, err
	}

	a := &atajo{server: newServer(addrs[0]), opsAddr: addrs[1], data: data, key: l.key}
	a.host = strings.Replace(a.addr, "127.0.0.1", "localhost", 1)
	args := append([]string{
		"serve",
		"--data", data,
		"--listen", a.addr,
		"--ops-listen", a.opsAddr,
		"--admin-key", a.key,
		"--rate-limit", "off",
	}, extra...)
	if a.process, err = l.start(ctx, "Atajo", dir, l.binary, args...); err != nil {
		return nil, err
	}
	return a, a.await(ctx, func() error {
		_, err := a.call(ctx, http.MethodGet, a.addr, "/-/ready", nil)
		return err
	})
}

// build compiles Atajo as "make build" does, unless there is a binary already.
func (l *lab) build(ctx context.Context) error {
	if l.binary != "" {
		return nil
	}
	binary := filepath.Join(l.root, "atajo")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", binary, "atajo/cmd/atajo")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build atajo: %w\n%s", err, output)
	}
	l.binary = binary
	return nil
}
