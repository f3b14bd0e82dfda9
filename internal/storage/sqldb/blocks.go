package sqldb

import (
	"context"
	"database/sql"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// MaxBlocksAtOnce is how many single blocks one transaction or statement should take.
const MaxBlocksAtOnce = 1000

// BlockStore reads and writes the hosts and URLs that are blocked one by one. They are part of DB.Policy.
type BlockStore struct {
	*engine
}

// BlockedHost is a host to which no link may lead.
type BlockedHost struct {
	Host      string
	CreatedAt time.Time
}

func scanBlockedHost(row scanner) (BlockedHost, error) {
	var (
		host      string
		createdAt sql.NullInt64
	)
	err := row.Scan(&host, &createdAt)
	return BlockedHost{Host: host, CreatedAt: timeFromMillis(createdAt)}, err
}

// List returns up to limit blocked hosts in order of name, starting with the first that sorts after the given one.
func (s *BlockStore) List(ctx context.Context, after string, limit int) ([]BlockedHost, error) {
	hosts, err := collect(ctx, s.reads, scanBlockedHost,
		`SELECT host, created_at FROM blocked_hosts WHERE host > $1 ORDER BY host LIMIT $2`, after, limit)
	return hosts, wrap("list blocked hosts", err)
}

// ListBefore returns the blocked hosts that sort before the given one, in reverse. An empty host sets no bound.
func (s *BlockStore) ListBefore(ctx context.Context, before string, limit int) ([]BlockedHost, error) {
	w := &where{}
	if before != "" {
		w.add(`host < %s`, before)
	}
	query := `SELECT host, created_at FROM blocked_hosts WHERE ` + w.String() +
		` ORDER BY host DESC LIMIT ` + w.bind(limit)
	hosts, err := collect(ctx, s.reads, scanBlockedHost, query, w.args...)
	return hosts, wrap("list blocked hosts", err)
}

// Add blocks a host. If the host is already blocked, it returns the existing entry.
func (s *BlockStore) Add(ctx context.Context, by audit.Actor, host string) (BlockedHost, error) {
	var blocked BlockedHost
	err := s.withFeedLock(ctx, retryKey{operation: "block host", name: host}, func(tx *changeTx) error {
		err := addBlockedHosts(ctx, tx, by, []string{host})
		if err != nil {
			return err
		}
		row := tx.QueryRowContext(ctx, `SELECT host, created_at FROM blocked_hosts WHERE host = $1`, host)
		blocked, err = scanBlockedHost(row)
		return err
	})
	return blocked, wrap("block host", err)
}

// AddHosts is Add for many hosts in one transaction.
func (s *BlockStore) AddHosts(ctx context.Context, by audit.Actor, hosts []string) error {
	err := s.withFeedLock(ctx, retryKey{operation: "block hosts"}, func(tx *changeTx) error {
		return addBlockedHosts(ctx, tx, by, hosts)
	})
	return wrap("block hosts", err)
}

func addBlockedHosts(ctx context.Context, tx *changeTx, by audit.Actor, hosts []string) error {
	now := time.Now().UnixMilli()
	argSets := make([][]any, len(hosts))
	for i, host := range hosts {
		argSets[i] = []any{host, now}
	}
	added, err := tx.execEach(ctx,
		`INSERT INTO blocked_hosts (host, created_at) VALUES ($1, $2) ON CONFLICT (host) DO NOTHING`, argSets)
	if err != nil {
		return err
	}

	var events []audit.Event
	for i, host := range hosts {
		if added[i] > 0 {
			tx.changedPolicy.Blocks = append(tx.changedPolicy.Blocks, link.Block(host))
			events = append(events, audit.Event{Actor: by, Action: audit.BlockCreated, Subject: host})
		}
	}
	return appendEvents(ctx, tx.transaction, events...)
}

// Remove unblocks a host. If the host is not blocked, the error has errs.KindNotFound.
func (s *BlockStore) Remove(ctx context.Context, by audit.Actor, host string) error {
	err := s.withFeedLock(ctx, retryKey{operation: "unblock host", name: host}, func(tx *changeTx) error {
		deleted, err := rowsAffected(ctx, tx, `DELETE FROM blocked_hosts WHERE host = $1`, host)
		if err != nil {
			return err
		}
		if deleted == 0 {
			return errs.NotFound("%s is not on the list of blocked hosts", host)
		}
		tx.changedPolicy.Blocks = []link.Block{link.Block(host)}
		return appendEvents(ctx, tx.transaction, audit.Event{Actor: by, Action: audit.BlockDeleted, Subject: host})
	})
	return wrap("unblock host", err)
}
