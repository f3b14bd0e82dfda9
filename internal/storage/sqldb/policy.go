package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/link"
)

// Policy returns the domains, blocks and suspended users, which every node keeps in memory. The default domain has an
// empty name in the result. Given an earlier result as known, it reads only what has changed since. known may be nil.
//
// It reads the version first and then the parts, with no snapshot. A part may therefore be newer than the version, in
// which case the next call reads it again.
func (db *DB) Policy(ctx context.Context, known *link.Policy) (*link.Policy, error) {
	return policyReader{querier: db.feed, dialect: &db.dialect}.read(ctx, known)
}

type policyReader struct {
	querier
	dialect *dialect
}

// read is DB.Policy. The caller may modify the result.
func (r policyReader) read(ctx context.Context, known *link.Policy) (*link.Policy, error) {
	if known != nil {
		changes, err := readPolicyChanges(ctx, r, known)
		if err != nil {
			return nil, wrap("read changes to domains and blocks", err)
		}
		if changes.isComplete {
			policy, err := r.applyChanges(ctx, *known, changes)
			return policy, wrap("read changed domains and blocks", err)
		}
	}
	policy, err := r.readAll(ctx)
	return policy, wrap("read domains and blocks", err)
}

func (r policyReader) readAll(ctx context.Context) (*link.Policy, error) {
	policy := &link.Policy{}
	row := r.QueryRowContext(ctx, `
		SELECT s.policy_version, COALESCE(c.nonce, 0)
		FROM feed_state s LEFT JOIN policy_changes c ON c.version = s.policy_version`)
	if err := row.Scan(&policy.Version, &policy.Nonce); err != nil {
		return nil, err
	}
	if err := r.readDomains(ctx, policy, `TRUE`); err != nil {
		return nil, err
	}
	if err := r.readSuspended(ctx, policy, `TRUE`); err != nil {
		return nil, err
	}

	editor := policy.Blocked.Edit()
	blocks, err := collect(ctx, r, scanValue[link.Block],
		`SELECT host FROM blocked_hosts UNION ALL SELECT block FROM blocked_urls`)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		editor.Add(block)
	}
	if err := r.readShards(ctx, editor, 0); err != nil {
		return nil, err
	}
	policy.Blocked = editor.Finish()
	return policy, nil
}

func (r policyReader) applyChanges(
	ctx context.Context, policy link.Policy, changes policyChanges,
) (*link.Policy, error) {
	if names := changes.subjects.Domains; len(names) > 0 {
		if err := r.readDomains(ctx, &policy, `name `+r.dialect.inTextArray, jsonArray(names)); err != nil {
			return nil, err
		}
	}
	if ids := changes.subjects.Users; len(ids) > 0 {
		for _, id := range ids {
			policy.Suspended = policy.Suspended.Without(id)
		}
		if err := r.readSuspended(ctx, &policy, `id `+r.dialect.inIntegerArray, jsonArray(ids)); err != nil {
			return nil, err
		}
	}
	if changes.subjects.hasBlocks() {
		if err := r.applyBlockChanges(ctx, &policy, changes.subjects); err != nil {
			return nil, err
		}
	}
	policy.Version = changes.version
	policy.Nonce = changes.nonce
	return &policy, nil
}

func (r policyReader) applyBlockChanges(ctx context.Context, policy *link.Policy, subjects policySubjects) error {
	editor := policy.Blocked.Edit()
	for blocks := range slices.Chunk(subjects.Blocks, MaxBlocksAtOnce) {
		isBlocked, err := r.findSingleBlocks(ctx, blocks)
		if err != nil {
			return err
		}
		for _, block := range blocks {
			if isBlocked[block] {
				editor.Add(block)
			} else {
				editor.Remove(block)
			}
		}
	}
	for _, id := range subjects.RemovedLists {
		editor.RemoveList(id)
	}
	if len(subjects.LoadedLists) > 0 {
		if err := r.readShards(ctx, editor, policy.Version); err != nil {
			return err
		}
	}
	policy.Blocked = editor.Finish()
	return nil
}

// findSingleBlocks returns which of some blocks exist outside the blocklists.
func (r policyReader) findSingleBlocks(ctx context.Context, blocks []link.Block) (map[link.Block]bool, error) {
	keys := make([]string, len(blocks))
	for i, block := range blocks {
		keys[i] = string(block)
		if block.IsURL() {
			keys[i] = hashOfBlock(block)
		}
	}
	found, err := collect(ctx, r, scanValue[link.Block], `
		SELECT host FROM blocked_hosts WHERE host `+r.dialect.inTextArray+`
		UNION ALL SELECT block FROM blocked_urls WHERE block_hash `+r.dialect.inTextArray, jsonArray(keys))
	isBlocked := map[link.Block]bool{}
	for _, block := range found {
		isBlocked[block] = true
	}
	return isBlocked, err
}

// readShards reads the shards of all blocklists that have changed after a version. It uses one statement, so that a
// node never has half of an upload.
func (r policyReader) readShards(ctx context.Context, editor *link.BlockEditor, afterVersion int64) error {
	return each(ctx, r, func(row scanner) error {
		var (
			list       int64
			name, text string
			shard      int
		)
		if err := row.Scan(&list, &name, &shard, &text); err != nil {
			return err
		}
		editor.ReplaceShard(list, name, shard, blocksInShard(text))
		return nil
	}, `
		SELECT s.list_id, (SELECT name FROM blocklists WHERE id = s.list_id), s.shard, s.blocks
		FROM blocklist_shards s WHERE s.version > $1`, afterVersion)
}

// readDomains puts the domains that meet a condition into the policy. The row of a domain is never deleted.
func (r policyReader) readDomains(ctx context.Context, policy *link.Policy, condition string, args ...any) error {
	return each(ctx, r, func(row scanner) error {
		var (
			d         link.Domain
			isDeleted bool
		)
		err := row.Scan(&isDeleted, &d.ID, &d.Name, &d.RootURL, &d.NotFoundURL, &d.UnknownPathURL,
			&d.Suggest, &d.AppleAppSiteAssociation, &d.AssetLinks)
		if err != nil {
			return err
		}
		if isDeleted {
			policy.DeleteDomain(d.Name)
			return nil
		}
		// An older release has stored these two with their placeholders escaped.
		d.RootURL = link.UnescapePlaceholders(d.RootURL)
		d.NotFoundURL = link.UnescapePlaceholders(d.NotFoundURL)
		policy.SetDomain(&d)
		return nil
	}, `SELECT retired, id, name, `+domainSettingColumns+` FROM domains WHERE `+condition, args...)
}

// readSuspended puts the suspended users who meet a condition into the policy.
func (r policyReader) readSuspended(ctx context.Context, policy *link.Policy, condition string, args ...any) error {
	ids, err := collect(ctx, r, scanValue[int64], `SELECT id FROM users WHERE suspended AND `+condition, args...)
	for _, id := range ids {
		policy.Suspended = policy.Suspended.With(id, true)
	}
	return err
}
