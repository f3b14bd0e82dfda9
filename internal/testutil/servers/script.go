//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// A script is the path of scripts/services.
type script string

// findScript looks for scripts/services in the working directory and its parents.
func findScript() (script, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		path := filepath.Join(dir, "scripts", "services")
		if _, err := os.Stat(path); err == nil {
			return script(path), nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("scripts/services is not found; run this inside the repository")
		}
		dir = parent
	}
}

// run runs one of the script's commands and waits for it. It needs at least two arguments.
func (s script) run(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, string(s), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("scripts/services %s %s: %w\n%s", args[0], args[1], err, output)
	}
	return nil
}

// background returns a command that runs in its own session, so that Ctrl-C in
// the terminal does not reach it and it is only ever shut down deliberately.
func (s script) background(args ...string) *exec.Cmd {
	cmd := exec.Command(string(s), args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
