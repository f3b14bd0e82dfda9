package sqldb

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"time"

	"atajo/internal/core/code"
)

const (
	installationIDBytes = 8
	visitorKeyBytes     = 32
	initialBaseURL      = "http://localhost:8080"
)

// Installation holds the random values that are generated when a database is created. They never change, and every
// copy of the database has the same ones.
type Installation struct {
	ID string
	// CodeKey is the secret key of the permutation that turns link IDs into codes.
	CodeKey []byte
	// VisitorKey is the secret key for visitor hashes.
	VisitorKey []byte
}

// Installation returns the identity and the secrets of this database.
func (db *DB) Installation() Installation { return db.installation }

// loadInstallation reads the Installation into memory. If the database is new, it creates the Installation first.
func (db *DB) loadInstallation(ctx context.Context) error {
	settings, err := db.readOrSeedSettings(ctx)
	if err != nil {
		return err
	}
	codeKey, err := hex.DecodeString(settings[settingCodeKey])
	if err != nil {
		return wrap("read the installation's keys", err)
	}
	visitorKey, err := hex.DecodeString(settings[settingVisitorKey])
	if err != nil {
		return wrap("read the installation's keys", err)
	}
	db.installation = Installation{ID: settings[settingInstallation], CodeKey: codeKey, VisitorKey: visitorKey}
	return nil
}

func (db *DB) readOrSeedSettings(ctx context.Context) (map[string]string, error) {
	settings, err := readSettings(ctx, db.reads)
	if err != nil {
		return nil, err
	}
	if len(settings) > 0 {
		return settings, nil
	}
	err = db.transact(ctx, db.writes, func(tx transaction) error { return seedInstallation(ctx, tx) })
	if err != nil {
		return nil, wrap("set up database", err)
	}
	return readSettings(ctx, db.reads)
}

// seedInstallation writes the rows that every database starts with: the state of the feed, a first change, the default
// domain and the settings. If several nodes start together, the one that inserts that state writes all of them, and the
// others write nothing.
func seedInstallation(ctx context.Context, tx transaction) error {
	now := time.Now().UnixMilli()
	inserted, err := rowsAffected(ctx, tx,
		`INSERT INTO feed_state (id, epoch, epoch_at) VALUES (1, $1, $2) ON CONFLICT DO NOTHING`,
		newEpoch(), now)
	if err != nil || inserted == 0 {
		return err
	}
	if _, err := tx.ExecContext(ctx, insertChange(tx.dialect), 0, newNonce(), 0, ""); err != nil {
		return err
	}
	const addDomain = `INSERT INTO domains (id, name, root_url, not_found_url, retired) VALUES (0, '', '', '', FALSE)`
	if _, err := tx.ExecContext(ctx, addDomain); err != nil {
		return err
	}

	settings := map[string]string{
		settingInstallation: randomHex(installationIDBytes),
		settingCodeKey:      randomHex(code.KeySize),
		settingVisitorKey:   randomHex(visitorKeyBytes),
		settingBaseURL:      initialBaseURL,
		settingCodeLength:   strconv.Itoa(code.MinLength),
	}
	for name, value := range settings {
		_, err := tx.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2)`, name, value)
		if err != nil {
			return err
		}
	}
	return nil
}

// randomHex returns n cryptographically random bytes in hexadecimal.
func randomHex(n int) string {
	random := make([]byte, n)
	_, _ = rand.Read(random) // Read never returns an error.
	return hex.EncodeToString(random)
}
