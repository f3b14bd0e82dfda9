package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"atajo/internal/http/server"
	"atajo/internal/storage/spool"
)

// minFreeBytes is the least free space with which a node can be expected to go on. SQLite's log alone may take 64 MiB.
const minFreeBytes = 100 * humanize.MiByte

func (d *doctor) checkDisk(_ context.Context, f *findings) {
	folder := nearestExistingPath(d.config.DataDir)
	probe, err := os.CreateTemp(folder, ".doctor-")
	if err != nil {
		f.fault("Cannot write in %s: %s; check --data, and the folder's owner", folder, errors.Unwrap(err))
		return
	}
	_ = probe.Close()
	_ = os.Remove(probe.Name())

	free, err := freeBytes(folder)
	if err != nil {
		f.note("Cannot tell the free space in %s: %s", folder, err)
		return
	}
	f.describe("%s are free for %s", humanize.IBytes(free), d.config.DataDir)
	spoolBytes := uint64(d.config.SpoolBytes)
	switch {
	case free < minFreeBytes:
		f.fault("That is too little; free some space")
	case free < spoolBytes:
		f.note("In an outage, the spool may grow to %s; free some space, or lower --spool-size",
			humanize.IBytes(spoolBytes))
	}

	deadLetterDir := filepath.Join(d.config.folder().path(spoolFolder), spool.DeadLetterDir)
	if deadLetters, _ := os.ReadDir(deadLetterDir); len(deadLetters) > 0 {
		f.note("%s holds clicks that could not be counted; the server's log says why", deadLetterDir)
	}
}

// nearestExistingPath returns path, or else the closest folder above it that exists.
func nearestExistingPath(path string) string {
	for {
		_, err := os.Stat(path)
		parent := filepath.Dir(path)
		if !errors.Is(err, fs.ErrNotExist) || parent == path {
			return path
		}
		path = parent
	}
}

func (d *doctor) checkOpenFiles(_ context.Context, f *findings) {
	wanted := d.config.MaxConnections
	possible := server.PossibleConnections()
	if possible >= wanted {
		f.describe("The limit allows the %d connections of --max-connections", wanted)
		return
	}
	f.fault("The limit allows only %d of the %d connections of --max-connections; "+
		"raise it with ulimit -n or LimitNOFILE, or lower the flag", possible, wanted)
}
