package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// What the data folder holds.
const (
	databaseFile   = "atajo.db"
	identityFile   = "installation.json"
	firstStartFile = "first-start.txt"
	lockFile       = "lock"
	spoolFolder    = "spool"
)

// The values of folderIdentity.Engine.
const (
	engineSQLite   = "sqlite"
	enginePostgres = "postgresql"
)

// errFolderInUse means that a server runs on a data folder.
var errFolderInUse = errors.New("another Atajo server is using the folder")

// dataFolder is the path of a node's own folder.
type dataFolder string

// folderIdentity says which database a data folder belongs to.
type folderIdentity struct {
	// Engine is empty for a folder that has no identity yet.
	Engine       string `json:"engine"`
	Installation string `json:"installation"`
	// Instance is the copy of the database that the folder's server last opened.
	Instance string `json:"instance,omitempty"`
	// Nonce tells the SQLite database in this folder from its restored backups.
	Nonce string `json:"nonce,omitempty"`
}

func (f dataFolder) path(name string) string { return filepath.Join(string(f), name) }

func (f dataFolder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (f dataFolder) create() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	return nil
}

// claim makes the folder if need be, and keeps other servers out of it until
// the result is closed or the process ends.
func (f dataFolder) claim() (io.Closer, error) {
	if err := f.create(); err != nil {
		return nil, err
	}
	lock := flock.New(f.path(lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%w %s; stop it, or give this one its own --data", errFolderInUse, f)
	}
	return lock, nil
}

func (f dataFolder) identity() (identity folderIdentity, err error) {
	data, err := os.ReadFile(f.path(identityFile))
	if errors.Is(err, fs.ErrNotExist) {
		return identity, nil
	}
	if err != nil {
		return identity, fmt.Errorf("--data: %w", err)
	}
	if err := json.Unmarshal(data, &identity); err != nil {
		return identity, fmt.Errorf("%s is damaged; delete it, and the next start writes it again", f.path(identityFile))
	}
	return identity, nil
}

func (f dataFolder) saveIdentity(identity folderIdentity) error {
	data, err := json.MarshalIndent(identity, "", "  ")
	if err != nil {
		return err
	}
	return f.replaceFile(identityFile, append(data, '\n'))
}

// replaceFile writes a file that only its owner can read, whole or not at all.
func (f dataFolder) replaceFile(name string, data []byte) error {
	return writeAtomically(f.path(name), func(temporary string) error {
		return os.WriteFile(temporary, data, 0o600)
	})
}
