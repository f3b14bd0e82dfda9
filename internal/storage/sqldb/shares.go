package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/share"
)

// ShareStore reads and writes the secret addresses of shared statistics. It never returns a share that has expired.
// That goes by the database's clock, so a share expires on all nodes at once.
type ShareStore struct {
	*engine
}

// selectShares returns a query for scanShare, which ends within its WHERE clause. The shares table is s.
func selectShares(d *dialect) string {
	ownerColumns := strings.ReplaceAll(accountColumns, "u.", "o.")
	return `
		SELECT ` + ownerColumns + `, s.id, s.name, s.created_at, s.expires_at, s.tag, s.link_id,
			(SELECT l.code FROM links l WHERE l.id = s.link_id),
			(SELECT d.name FROM links l JOIN domains d ON d.id = l.domain_id WHERE l.id = s.link_id),
			u.id, u.name, u.role, u.suspended, u.deactivated, ` + membershipsColumn + `
		FROM shares s JOIN users o ON o.id = s.owner_id LEFT JOIN users u ON u.id = s.maker_id
		WHERE (s.expires_at IS NULL OR s.expires_at > ` + d.nowMillis + `)`
}

func scanShare(row scanner) (*share.Share, error) {
	var (
		s                                       share.Share
		createdAt, expiresAt, linkID, makerID   sql.NullInt64
		tag, code, domain, makerName, makerRole sql.NullString
		isMakerSuspended, isMakerDeactivated    sql.NullBool
		makerTeams                              membershipList
		err                                     error
	)
	s.Owner, err = scanAccountAnd(row, &s.ID, &s.Name, &createdAt, &expiresAt, &tag, &linkID, &code, &domain,
		&makerID, &makerName, &makerRole, &isMakerSuspended, &isMakerDeactivated, &makerTeams)
	if err != nil {
		return nil, err
	}
	s.CreatedAt = timeFromMillis(createdAt)
	s.ExpiresAt = timeFromMillis(expiresAt)
	s.Tag = tag.String
	s.LinkID = linkID.Int64
	s.Link = link.Ref{Domain: domain.String, Code: code.String}
	if makerID.Valid {
		maker := auth.Account{
			ID:          makerID.Int64,
			Name:        makerName.String,
			Role:        auth.Role(makerRole.String),
			Suspended:   isMakerSuspended.Bool,
			Deactivated: isMakerDeactivated.Bool,
		}
		s.Maker = auth.NewPrincipal(maker, maker.Role.Scope())
		s.Maker.Teams = makerTeams
	}
	return &s, nil
}

// Get returns the share with an ID, or share.ErrNotFound.
func (s *ShareStore) Get(ctx context.Context, id int64) (*share.Share, error) {
	return s.findWhere(ctx, s.reads, `s.id = $1`, id)
}

// Identify returns the share whose secret has a hash, or share.ErrNotFound.
func (s *ShareStore) Identify(ctx context.Context, hash []byte) (*share.Share, error) {
	return s.findWhere(ctx, s.reads, `s.hash = $1`, hash)
}

func (s *ShareStore) findWhere(ctx context.Context, q querier, condition string, arg any) (*share.Share, error) {
	found, err := scanShare(q.QueryRowContext(ctx, selectShares(&s.dialect)+` AND `+condition, arg))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, share.ErrNotFound
	}
	return found, wrap("read share", err)
}

// ShareQuery selects some owners' shares, the newest first.
type ShareQuery struct {
	Owners  auth.Owners
	After   int64 // the ID that the shares follow in the order; 0 for no bound
	Reverse bool
	Limit   int
}

// List returns the shares that a query selects.
func (s *ShareStore) List(ctx context.Context, query ShareQuery) ([]*share.Share, error) {
	order := direction(query.Reverse)
	w := &where{}
	if !query.Owners.All() {
		w.add(`s.owner_id = %s`, query.Owners.OwnerID())
	}
	if query.After != 0 {
		w.add(`s.id `+order.after()+` %s`, query.After)
	}
	statement := selectShares(&s.dialect) + ` AND ` + w.String() +
		` ORDER BY s.id` + order.keyword() + ` LIMIT ` + w.bind(query.Limit)
	shares, err := collect(ctx, s.reads, scanShare, statement, w.args...)
	return shares, wrap("list shares", err)
}

// Create stores a share with the hash of its secret, and sets its ID and CreatedAt. An owner who has
// share.MaxPerOwner gets a conflict.
func (s *ShareStore) Create(ctx context.Context, by audit.Actor, created *share.Share, hash []byte) error {
	created.CreatedAt = time.Now().UTC().Truncate(time.Millisecond)
	err := s.withFeedLock(ctx, accountRetryKey(created.Owner.Name), func(tx *changeTx) error {
		if err := requireShareParties(ctx, tx, created); err != nil {
			return err
		}
		if err := makeRoomForShare(ctx, tx, created.Owner); err != nil {
			return err
		}
		row := tx.QueryRowContext(ctx, `
			INSERT INTO shares (hash, owner_id, maker_id, link_id, tag, name, created_at, expires_at)
			VALUES ($1, $2, $3, $4, NULLIF($5, ''), $6, $7, $8) RETURNING id`,
			hash, created.Owner.ID, nullIfZero(created.Maker.Account.ID), nullIfZero(created.LinkID), created.Tag,
			created.Name, created.CreatedAt.UnixMilli(), millisOrNull(created.ExpiresAt))
		if err := row.Scan(&created.ID); err != nil {
			return err
		}
		return appendEvents(ctx, tx.transaction, shareEvent(by, audit.ShareCreated, created))
	})
	return wrap("create share", err)
}

// requireShareParties fails unless a new share's owner and maker still exist, and its link is still that owner's.
func requireShareParties(ctx context.Context, tx *changeTx, s *share.Share) error {
	var hasOwner, hasMaker, hasLink bool
	row := tx.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM users WHERE id = $1), EXISTS (SELECT 1 FROM users WHERE id = $2),
			COALESCE((SELECT owner_id FROM links WHERE id = $3) = $1, FALSE)`,
		s.Owner.ID, s.Maker.Account.ID, s.LinkID)
	switch err := row.Scan(&hasOwner, &hasMaker, &hasLink); {
	case err != nil:
		return err
	case !hasOwner:
		return errs.Conflict("", "%q has just been deleted", s.Owner.Name)
	case !hasMaker && !s.Maker.Anonymous():
		return errs.Conflict("", "%q has just been deleted", s.Maker.Account.Name)
	case !hasLink && !s.IsOfTag():
		return errs.Conflict("", "the link has just been moved or deleted")
	default:
		return nil
	}
}

// makeRoomForShare deletes an owner's expired shares, and fails if the others leave no room for one more.
func makeRoomForShare(ctx context.Context, tx *changeTx, owner auth.Account) error {
	_, err := tx.ExecContext(ctx,
		`DELETE FROM shares WHERE owner_id = $1 AND expires_at <= `+tx.dialect.nowMillis, owner.ID)
	if err != nil {
		return err
	}
	count, err := scanValue[int](tx.QueryRowContext(ctx, `SELECT count(*) FROM shares WHERE owner_id = $1`, owner.ID))
	if err == nil && count >= share.MaxPerOwner {
		return errs.Conflict("", "%q has %d shares, which is the most; revoke one first", owner.Name, count)
	}
	return err
}

// Delete revokes a share. If it is gone already, the error is share.ErrNotFound.
func (s *ShareStore) Delete(ctx context.Context, by audit.Actor, id int64) error {
	err := s.withFeedLock(ctx, retryKey{operation: "revoke share", id: id}, func(tx *changeTx) error {
		revoked, err := s.findWhere(ctx, tx, `s.id = $1`, id)
		if err != nil {
			return err
		}
		return revokeShare(ctx, tx, by, revoked)
	})
	return wrap("revoke share", err)
}

func revokeShare(ctx context.Context, tx *changeTx, by audit.Actor, s *share.Share) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM shares WHERE id = $1`, s.ID); err != nil {
		return err
	}
	return appendEvents(ctx, tx.transaction, shareEvent(by, audit.ShareRevoked, s))
}

// revokeSharesMadeBy revokes the shares that a user has made, for any owner.
func revokeSharesMadeBy(ctx context.Context, tx *changeTx, by audit.Actor, userID int64) error {
	made, err := collect(ctx, tx, scanShare, selectShares(tx.dialect)+` AND s.maker_id = $1`, userID)
	if err != nil {
		return wrap("read shares", err)
	}
	for _, s := range made {
		if err := revokeShare(ctx, tx, by, s); err != nil {
			return wrap("revoke share", err)
		}
	}
	return nil
}

// Prune deletes some of the shares that expired before a time, and reports whether there may be more.
func (s *ShareStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM shares WHERE id IN (
			SELECT id FROM shares WHERE expires_at < $1 ORDER BY expires_at LIMIT $2`+s.dialect.skipLocked+`)`,
		before.UnixMilli(), maxPruneRows)
	return deleted > 0, wrap("prune shares", err)
}

// deleteLinkShares ends the shares of links that are being deleted, or given to another owner.
func deleteLinkShares(ctx context.Context, tx *changeTx, linkIDs []int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM shares WHERE link_id `+tx.dialect.inIntegerArray, jsonArray(linkIDs))
	return wrap("end shares", err)
}

func shareEvent(by audit.Actor, action audit.Action, s *share.Share) audit.Event {
	fields := audit.Fields{
		"name":      audit.OrNull(s.Name),
		"code":      audit.OrNull(s.Link.Code),
		"domain":    audit.OrNull(s.Link.Domain),
		"tag":       audit.OrNull(s.Tag),
		"expiresAt": audit.OrNull(s.ExpiresAt),
	}
	changes := audit.Diff(nil, fields)
	if action == audit.ShareRevoked {
		changes = audit.Diff(fields, nil)
	}
	subject := strconv.FormatInt(s.ID, 10)
	return audit.Event{Actor: by, Action: action, Subject: subject, Owner: s.Owner.ID, Changes: changes}
}

// TagHasAccessControl reports whether link.Options.HasAccessControl holds for any of an owner's links with a tag.
func (s *ShareStore) TagHasAccessControl(ctx context.Context, ownerID int64, tag string) (bool, error) {
	var found []int
	err := s.readYieldingIfBusy(ctx, s.reads, func(q querier) (err error) {
		// A quote within a JSON string is escaped, so only the name of an option can match.
		found, err = collect(ctx, q, scanValue[int], `
			SELECT 1 FROM link_tags t `+s.dialect.linkOf(`t.link_id`)+`
			WHERE t.owner_id = $1 AND t.tag = $2 AND (
				l.options LIKE '%"maxClicks":%' OR l.options LIKE '%"passwordHash":%' OR l.options LIKE '%"confirm":%')
			LIMIT 1`, ownerID, tag)
		return err
	})
	return len(found) > 0, wrap("look for links with access control", err)
}
