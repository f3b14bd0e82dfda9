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

// The names of the entries in a data folder.
const (
	databaseFile = "atajo.db"          // The SQLite database, unless the installation uses PostgreSQL.
	identityFile = "installation.json" // A folderIdentity.
	secretsFile  = "first-start.txt"   // The admin's Secrets, until the operator deletes the file.
	lockFile     = "lock"              // An empty file that a running server keeps locked.
	spoolFolder  = "spool"             // Clicks that have not reached the database or Kafka yet.
)

// Only the owner may read a data folder or a backup, because they hold secrets.
const (
	privateFolderMode = 0o700
	privateFileMode   = 0o600
)

// The values of folderIdentity.Engine.
const (
	engineSQLite   = "sqlite"
	enginePostgres = "postgresql"
)

// errFolderInUse means that another process holds the lock of a data folder.
var errFolderInUse = errors.New("another Atajo server is using the folder")

// dataFolder is the path of a node's data folder, which need not exist yet.
type dataFolder string

// folderIdentity records which database a data folder belongs to. It is zero for a folder without an identity file,
// which is either new or was made by the first release.
type folderIdentity struct {
	// Engine is engineSQLite or enginePostgres.
	Engine string `json:"engine"`
	// Installation is the ID of the installation, which all copies and backups of its database share.
	Installation string `json:"installation"`
	// Instance is the ID of the particular copy of the database that was last served from this folder.
	Instance string `json:"instance,omitempty"`
	// Nonce is a random input to the instance ID of a SQLite database. Restore drops it, so that a restored backup
	// gets a new instance ID although it has the same path as the database that it replaces.
	Nonce string `json:"nonce,omitempty"`
}

func (i folderIdentity) isSet() bool { return i.Engine != "" }

// path returns the path of an entry in the folder.
func (f dataFolder) path(name string) string { return filepath.Join(string(f), name) }

// has reports whether the folder has an entry. If that cannot be determined, it returns true.
func (f dataFolder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// create creates the folder, unless it exists.
func (f dataFolder) create() error {
	if err := os.MkdirAll(string(f), privateFolderMode); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	return nil
}

// lock creates the folder if necessary, and locks it until the result is closed or the process ends. If the folder is
// already locked, it returns an error that wraps errFolderInUse, without waiting.
func (f dataFolder) lock() (io.Closer, error) {
	if err := f.create(); err != nil {
		return nil, err
	}
	lock := flock.New(f.path(lockFile))
	acquired, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	}
	if !acquired {
		return nil, fmt.Errorf("%w %s; stop it, or give this one its own --data", errFolderInUse, f)
	}
	return lock, nil
}

// isLocked reports whether a server is using the folder.
func (f dataFolder) isLocked() bool {
	lock := flock.New(f.path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	acquired, err := lock.TryRLock()
	return err == nil && !acquired
}

// readIdentity returns the folder's identity, which is zero if the folder or its identity file does not exist.
func (f dataFolder) readIdentity() (folderIdentity, error) {
	path := f.path(identityFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return folderIdentity{}, nil
	}
	if err != nil {
		return folderIdentity{}, fmt.Errorf("--data: %w", err)
	}
	var identity folderIdentity
	if err := json.Unmarshal(data, &identity); err != nil {
		return folderIdentity{}, fmt.Errorf("%s is damaged; delete it, and the next start writes it again", path)
	}
	return identity, nil
}

func (f dataFolder) writeIdentity(identity folderIdentity) error {
	data, err := json.MarshalIndent(identity, "", "  ")
	if err != nil {
		return err
	}
	return f.writeFile(identityFile, append(data, '\n'))
}

// writeFile atomically creates or replaces a file in the folder. Only its owner can read the file.
func (f dataFolder) writeFile(name string, data []byte) error {
	return writeAtomically(f.path(name), func(tempPath string) error {
		return os.WriteFile(tempPath, data, privateFileMode)
	})
}
