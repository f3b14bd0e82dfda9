package sqldb

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"time"

	"atajo/internal/core/code"
)

// SettingStore reads and writes the settings that outlive a start of the server.
type SettingStore struct {
	*engine
}

// Names in the settings table.
const (
	settingInstallation = "installation"
	settingCodeKey      = "code_key"
	settingVisitorKey   = "visitor_key"
	settingBaseURL      = "base_url"
	settingCodeLength   = "code_length"
	settingNoCountries  = "no_countries"
	settingKeyAwaited   = "admin_key_awaited" // present from an import into a new database until the first start
	settingBaseURLGiven = "base_url_given"    // "true" once a server has run with --base-url
	settingAdminKeyHash = "admin_key_hash"    // of the last --admin-key that was applied
	settingFork         = "fork"              // present once "atajo fork" has run
)

// Installation holds what is drawn at random on the first start and never changes.
type Installation struct {
	ID         string
	CodeKey    []byte
	VisitorKey []byte
}

// Installation returns the identity and secrets of this database.
func (s *DB) Installation() Installation { return s.installation }

// Site holds the server's settings that later starts and the other commands need too.
type Site struct {
	BaseURL string
	// BaseURLGiven is false while BaseURL only follows the port of the last start.
	BaseURLGiven bool
	CodeLength   int
	// NoCountries says that the server had no source of visitors' countries.
	NoCountries bool
}

// Site returns what SaveSite stored last, or the defaults.
func (s *SettingStore) Site(ctx context.Context) (Site, error) {
	settings, err := readSettings(ctx, s.reads)
	if err != nil {
		return Site{}, err
	}
	site := Site{
		BaseURL:      settings[settingBaseURL],
		BaseURLGiven: settings[settingBaseURLGiven] == "true",
		NoCountries:  settings[settingNoCountries] == "true",
	}
	site.CodeLength, err = strconv.Atoi(settings[settingCodeLength])
	return site, wrap("read code length", err)
}

// SaveSite stores the settings that the server runs with.
func (s *SettingStore) SaveSite(ctx context.Context, site Site) error {
	_, err := s.writes.ExecContext(ctx, `
		INSERT INTO settings (name, value) VALUES ($1, $2), ($3, $4), ($5, $6), ($7, $8)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		settingBaseURL, site.BaseURL,
		settingBaseURLGiven, strconv.FormatBool(site.BaseURLGiven),
		settingNoCountries, strconv.FormatBool(site.NoCountries),
		settingCodeLength, strconv.Itoa(site.CodeLength))
	return wrap("save settings", err)
}

func saveSetting(ctx context.Context, q querier, name, value string) error {
	_, err := q.ExecContext(ctx,
		`INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		name, value)
	return err
}

// install loads the Installation, and first makes it if the database is new.
func (s *DB) install(ctx context.Context) error {
	settings, err := readSettings(ctx, s.reads)
	if err == nil && len(settings) == 0 {
		if err = s.transact(ctx, s.writes, func(tx transaction) error { return seed(ctx, tx) }); err != nil {
			return wrap("set up database", err)
		}
		settings, err = readSettings(ctx, s.reads)
	}
	if err != nil {
		return err
	}
	s.installation.ID = settings[settingInstallation]
	if s.installation.CodeKey, err = hex.DecodeString(settings[settingCodeKey]); err == nil {
		s.installation.VisitorKey, err = hex.DecodeString(settings[settingVisitorKey])
	}
	return wrap("read the installation's keys", err)
}

// seed writes the rows of a new installation. Of several nodes that start
// together, the one that inserts the head of the feed writes them all.
func seed(ctx context.Context, tx transaction) error {
	now := time.Now().UnixMilli()
	n, err := affected(ctx, tx, `
		INSERT INTO feed_head (id, seq, epoch, epoch_at) VALUES (1, 0, $1, $2) ON CONFLICT DO NOTHING`,
		randomHex(epochBytes), now)
	if n == 0 {
		return err
	}
	if _, err := tx.ExecContext(ctx, insertChange, 0, newNonce(), 0, "", now); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO domains VALUES (0, '', '', '', FALSE)`); err != nil {
		return err
	}
	for name, value := range map[string]string{
		settingInstallation: randomHex(8),
		settingCodeKey:      randomHex(code.KeySize),
		settingVisitorKey:   randomHex(32),
		settingBaseURL:      "http://localhost:8080",
		settingCodeLength:   strconv.Itoa(code.MinLength),
	} {
		if _, err := tx.ExecContext(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2)`, name, value); err != nil {
			return err
		}
	}
	return nil
}

func readSettings(ctx context.Context, q querier) (map[string]string, error) {
	settings := map[string]string{}
	err := each(ctx, q, func(row scanner) error {
		var name, value string
		err := row.Scan(&name, &value)
		settings[name] = value
		return err
	}, `SELECT name, value FROM settings`)
	return settings, wrap("read settings", err)
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	_, _ = rand.Read(b) // never fails
	return hex.EncodeToString(b)
}
