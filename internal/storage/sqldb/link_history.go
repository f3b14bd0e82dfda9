package sqldb

// This file reads a link's history. A version never changes, so the reads need no snapshot: each goes no further than
// the version of the link that it is given. Only a delete removes versions, so missing ones mean link.ErrNotFound.

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

// Versions returns the versions of a link from first to last, which may be the lower one. Both must be from 1 to
// l.Version. If they take more than paging.MaxBytes, it returns those that fit, with paging.ErrTruncated.
func (s *LinkStore) Versions(ctx context.Context, l *link.Link, first, last int64) ([]audit.Version, error) {
	low, high := min(first, last), max(first, last)
	sized, err := collect(ctx, s.reads, scanSizedVersion, `
		SELECT version, at, actor, front_end, key_id, reverted_to, octet_length(changes) FROM link_versions
		WHERE link_id = $1 AND version BETWEEN $2 AND $3 ORDER BY version`, l.ID, low, high)
	if err != nil {
		return nil, wrap("read the link's history", err)
	}
	if low == 1 {
		original, err := s.firstVersion(ctx, l)
		if err != nil {
			return nil, err
		}
		sized = slices.Insert(sized, 0, sizedVersion{Version: original, bytes: original.Changes.Size()})
	}
	if int64(len(sized)) != high-low+1 {
		return nil, link.ErrNotFound
	}
	if first > last {
		slices.Reverse(sized)
	}

	count := paging.CountThatFit(sized, func(v sizedVersion) int { return v.bytes })
	versions, err := s.withChanges(ctx, l.ID, sized[:count])
	if err == nil && count < len(sized) {
		err = paging.ErrTruncated
	}
	return versions, err
}

// sizedVersion is a version with the size of its changes, which may not have been read yet.
type sizedVersion struct {
	audit.Version
	bytes int
}

func scanSizedVersion(row scanner) (sizedVersion, error) {
	var (
		v                     sizedVersion
		at, keyID, revertedTo sql.NullInt64
	)
	err := row.Scan(&v.Number, &at, &v.Actor.Name, &v.Actor.FrontEnd, &keyID, &revertedTo, &v.bytes)
	v.At = timeFromMillis(at)
	v.Actor.KeyID = keyID.Int64
	v.RevertedTo = revertedTo.Int64
	return v, err
}

// withChanges returns the versions with their changes.
func (s *LinkStore) withChanges(ctx context.Context, linkID int64, sized []sizedVersion) ([]audit.Version, error) {
	var edits []int64
	for _, v := range sized {
		if v.Number > 1 {
			edits = append(edits, v.Number)
		}
	}
	changes, err := s.readChanges(ctx, linkID, edits)
	if err != nil {
		return nil, err
	}
	versions := make([]audit.Version, len(sized))
	for i, v := range sized {
		if v.Number > 1 {
			v.Changes = changes[v.Number]
		}
		versions[i] = v.Version
	}
	return versions, nil
}

// readChanges returns the changes of some distinct versions of a link, by version.
func (s *LinkStore) readChanges(ctx context.Context, linkID int64, versions []int64) (map[int64]audit.Changes, error) {
	if len(versions) == 0 {
		return nil, nil
	}
	byVersion := make(map[int64]audit.Changes, len(versions))
	decode := func(row scanner) error {
		var (
			version int64
			encoded []byte
			changes audit.Changes
		)
		if err := row.Scan(&version, &encoded); err != nil {
			return err
		}
		err := json.Unmarshal(encoded, &changes)
		byVersion[version] = changes
		return err
	}
	query := `SELECT version, changes FROM link_versions WHERE version ` + s.dialect.inIntegerArray +
		` AND link_id = $2`
	if err := each(ctx, s.reads, decode, query, jsonArray(versions), linkID); err != nil {
		return nil, wrap("read the link's history", err)
	}
	if len(byVersion) != len(versions) {
		return nil, link.ErrNotFound
	}
	return byVersion, nil
}

// firstVersion returns version 1 of a link, which has no row.
func (s *LinkStore) firstVersion(ctx context.Context, l *link.Link) (audit.Version, error) {
	state, err := s.StateAt(ctx, l, 1)
	if err != nil {
		return audit.Version{}, err
	}
	return audit.FirstVersion(l, state), nil
}

// StateAt returns the fields that a link had in a version from 1 to l.Version. Each field has the value from which the
// next change to it started, or else its present one. So at most one version is read for each field.
func (s *LinkStore) StateAt(ctx context.Context, l *link.Link, version int64) (audit.LinkState, error) {
	state := audit.StateOf(l)
	if version == l.Version {
		return state, nil
	}
	next, err := s.nextChanges(ctx, l, version)
	if err != nil {
		return audit.LinkState{}, err
	}
	for _, later := range slices.Backward(next) {
		changes, err := s.readChanges(ctx, l.ID, []int64{later})
		if err != nil {
			return audit.LinkState{}, err
		}
		state, err = state.Undo(changes[later])
		if err != nil {
			return audit.LinkState{}, err
		}
	}
	return state, nil
}

// nextChanges returns the versions that were the first after the given one to change some field, in ascending order.
func (s *LinkStore) nextChanges(ctx context.Context, l *link.Link, version int64) ([]int64, error) {
	firstByField := map[string]int64{}
	note := func(row scanner) error {
		var (
			fields string
			first  int64
		)
		err := row.Scan(&fields, &first)
		for field := range strings.SplitSeq(fields, fieldSeparator) {
			firstByField[field] = first
		}
		return err
	}
	err := each(ctx, s.reads, note, `
		SELECT fields, MIN(version) FROM link_versions WHERE link_id = $1 AND version > $2 AND version <= $3
		GROUP BY fields ORDER BY 2 DESC`, l.ID, version, l.Version)
	if err != nil {
		return nil, wrap("read the link's history", err)
	}
	if len(firstByField) == 0 {
		return nil, link.ErrNotFound
	}
	return slices.Compact(slices.Sorted(maps.Values(firstByField))), nil
}

// LastEditor returns the name of whoever made a link's present version, which must not be its first.
func (s *LinkStore) LastEditor(ctx context.Context, l *link.Link) (string, error) {
	name, err := scanValue[string](s.reads.QueryRowContext(ctx,
		`SELECT actor FROM link_versions WHERE link_id = $1 AND version = $2`, l.ID, l.Version))
	if errors.Is(err, sql.ErrNoRows) {
		return "", link.ErrNotFound
	}
	return name, wrap("read the link's history", err)
}
