package certificates

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/caddyserver/certmagic"

	"atajo/internal/storage/sqldb"
)

// storage implements certmagic.Storage on the database. A key is a path, and those that others continue act as folders.
type storage struct {
	*locks
	values *sqldb.ACMEStore
}

// Store puts a value at a key.
func (s storage) Store(ctx context.Context, key string, value []byte) error {
	return s.values.Put(ctx, key, value)
}

// Load returns the value at a key, or fs.ErrNotExist.
func (s storage) Load(ctx context.Context, key string) ([]byte, error) {
	found, err := s.find(ctx, key)
	if err != nil {
		return nil, err
	}
	if found[0].Path != key {
		return nil, fs.ErrNotExist
	}
	return found[0].Value, nil
}

// Delete deletes a value or a folder. certmagic clears a challenge with a context that never ends, so this has a
// timeout of its own.
func (s storage) Delete(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(ctx, lastSaveTimeout)
	defer cancel()
	return s.values.Delete(ctx, key)
}

// Exists reports whether a key is known to be a value or a folder.
func (s storage) Exists(ctx context.Context, key string) bool {
	_, err := s.find(ctx, key)
	return err == nil
}

// List returns the keys directly in a folder, or if recursive is true, those of all values under it.
func (s storage) List(ctx context.Context, folder string, recursive bool) ([]string, error) {
	found, err := s.find(ctx, folder)
	var keys []string
	for _, value := range found {
		rest, isUnder := strings.CutPrefix(value.Path, folder+"/")
		if !recursive {
			rest, _, _ = strings.Cut(rest, "/")
		}
		if isUnder {
			keys = append(keys, folder+"/"+rest)
		}
	}
	return slices.Compact(keys), err
}

// Stat describes a value or a folder.
func (s storage) Stat(ctx context.Context, key string) (certmagic.KeyInfo, error) {
	found, err := s.find(ctx, key)
	if err != nil {
		return certmagic.KeyInfo{}, err
	}
	first := found[0]
	return certmagic.KeyInfo{
		Key:        key,
		Modified:   first.ModifiedAt,
		Size:       int64(len(first.Value)),
		IsTerminal: first.Path == key,
	}, nil
}

// find returns the values at and under a key, or fs.ErrNotExist if there are none.
func (s storage) find(ctx context.Context, key string) ([]sqldb.ACMEValue, error) {
	found, err := s.values.List(ctx, key)
	if err == nil && len(found) == 0 {
		return nil, fs.ErrNotExist
	}
	return found, err
}
