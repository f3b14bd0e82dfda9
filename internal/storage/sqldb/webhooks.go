package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/webhook"
)

// ErrNoWebhook means that a webhook does not exist, or is not the principal's to see.
var ErrNoWebhook = errs.NotFound("there is no such webhook")

// WebhookStore reads and writes webhooks, their progress and their attempts.
type WebhookStore struct {
	*engine
}

func (s *WebhookStore) selectWebhooks() string {
	return `SELECT ` + accountColumns + `,
			w.id, w.created_at, w.revision, w.all_owners, w.disabled, w.url, w.secret, w.events, w.progress,
			w.home <> ` + s.dialect.home + `
		FROM webhooks w JOIN users u ON u.id = w.owner_id`
}

func scanWebhook(row scanner) (*webhook.Webhook, error) {
	var (
		w                webhook.Webhook
		createdAt        sql.NullInt64
		events, progress []byte
		err              error
	)
	w.Owner, err = scanAccountAnd(row,
		&w.ID, &createdAt, &w.Revision, &w.AllOwners, &w.Disabled, &w.URL, &w.Secret, &events, &progress, &w.IsCopy)
	if err != nil {
		return nil, err
	}
	w.CreatedAt = timeFromMillis(createdAt)
	if err := json.Unmarshal(events, &w.Events); err != nil {
		return nil, err
	}
	return &w, json.Unmarshal(progress, &w.Progress)
}

// encodeWebhookColumn returns the value of a JSON column.
func encodeWebhookColumn[T []webhook.Event | webhook.Progress](value T) string {
	text, _ := json.Marshal(value) // Marshal cannot fail for these types.
	return string(text)
}

// Get returns a webhook, or ErrNoWebhook.
func (s *WebhookStore) Get(ctx context.Context, id int64) (*webhook.Webhook, error) {
	return s.get(ctx, s.reads, id)
}

func (s *WebhookStore) get(ctx context.Context, q querier, id int64) (*webhook.Webhook, error) {
	w, err := scanWebhook(q.QueryRowContext(ctx, s.selectWebhooks()+` WHERE w.id = $1`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ErrNoWebhook
	}
	return w, wrap("read webhook", err)
}

// List returns up to limit webhooks of the given owners in order of ID, from the one that follows afterID.
func (s *WebhookStore) List(
	ctx context.Context, owners auth.Owners, afterID int64, limit int,
) ([]*webhook.Webhook, error) {
	w := &where{}
	w.add(`w.id > %s`, afterID)
	if !owners.All() {
		w.add(`w.owner_id = %s`, owners.OwnerID())
	}
	query := s.selectWebhooks() + ` WHERE ` + w.String() + ` ORDER BY w.id LIMIT ` + w.bind(limit)
	hooks, err := collect(ctx, s.reads, scanWebhook, query, w.args...)
	return hooks, wrap("list webhooks", err)
}

// Create stores a webhook, and sets its ID and CreatedAt. An owner who has webhook.MaxPerOwner gets a conflict.
func (s *WebhookStore) Create(ctx context.Context, by audit.Actor, w *webhook.Webhook) error {
	w.CreatedAt = time.Now().UTC().Truncate(time.Millisecond)
	err := s.withFeedLock(ctx, accountRetryKey(w.Owner.Name), func(tx *changeTx) error {
		count, err := scanValue[int](tx.QueryRowContext(ctx,
			`SELECT (SELECT count(*) FROM webhooks WHERE owner_id = $1) FROM users WHERE id = $1`, w.Owner.ID))
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return errs.Conflict("owner", "has just been deleted; choose another")
		case err != nil:
			return err
		case count >= webhook.MaxPerOwner:
			return errs.Conflict("", "%q has %d webhooks, which is the most; delete one first", w.Owner.Name, count)
		}
		w.ID, err = scanValue[int64](tx.QueryRowContext(ctx, `
			INSERT INTO webhooks
				(owner_id, created_at, revision, all_owners, disabled, url, secret, events, progress, home)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, `+s.dialect.home+`) RETURNING id`,
			w.Owner.ID, w.CreatedAt.UnixMilli(), w.Revision, w.AllOwners, w.Disabled, w.URL, w.Secret,
			encodeWebhookColumn(w.Events), encodeWebhookColumn(w.Progress)))
		if err != nil {
			return err
		}
		changes := audit.Diff(nil, webhookFields(w))
		return appendEvents(ctx, tx.transaction, webhookEvent(by, audit.WebhookCreated, w, changes))
	})
	return wrap("create webhook", err)
}

// Update lets edit change a webhook's URL, events, Disabled and progress, and stores the result as a new revision. If
// edit clears IsCopy, this database becomes the webhook's home.
func (s *WebhookStore) Update(
	ctx context.Context, by audit.Actor, id int64, edit func(*webhook.Webhook),
) (*webhook.Webhook, error) {
	var edited *webhook.Webhook
	err := s.withWebhook(ctx, id, func(tx transaction, w *webhook.Webhook) error {
		before := webhookFields(w)
		oldURL := w.URL
		edit(w)
		edited = w
		_, err := tx.ExecContext(ctx, `
			UPDATE webhooks SET url = $2, events = $3, disabled = $4, progress = $5,
				home = CASE WHEN $6 THEN home ELSE `+s.dialect.home+` END
			WHERE id = $1`,
			id, w.URL, encodeWebhookColumn(w.Events), w.Disabled, encodeWebhookColumn(w.Progress), w.IsCopy)
		if err != nil {
			return err
		}
		changes := audit.Diff(before, webhookFields(w))
		if w.URL != oldURL {
			changes["url"] = audit.NewChange(webhook.Origin(oldURL), webhook.Origin(w.URL))
		}
		if len(changes) == 0 {
			return nil
		}
		return appendEvents(ctx, tx, webhookEvent(by, audit.WebhookUpdated, w, changes))
	})
	return edited, wrap("edit webhook", err)
}

// Delete deletes a webhook with its attempts.
func (s *WebhookStore) Delete(ctx context.Context, by audit.Actor, id int64) error {
	err := s.withWebhook(ctx, id, func(tx transaction, w *webhook.Webhook) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM webhooks WHERE id = $1`, id); err != nil {
			return err
		}
		return appendEvents(ctx, tx, webhookEvent(by, audit.WebhookDeleted, w, audit.Diff(webhookFields(w), nil)))
	})
	if err == nil {
		s.eraser.request()
	}
	return wrap("delete webhook", err)
}

// withWebhook calls do in a transaction that has locked a webhook's row by raising its revision.
func (s *WebhookStore) withWebhook(ctx context.Context, id int64, do func(transaction, *webhook.Webhook) error) error {
	return s.retryWhileLocked(ctx, webhookRetryKey(id), func() error {
		return s.transact(ctx, s.writes, func(tx transaction) error {
			_, err := tx.ExecContext(ctx,
				`UPDATE webhooks SET revision = revision + 1 WHERE id = $1 AND `+s.dialect.limitLockWait, id)
			if err != nil {
				return err
			}
			w, err := s.get(ctx, tx, id)
			if err != nil {
				return err
			}
			return do(tx, w)
		})
	})
}

func webhookRetryKey(id int64) retryKey { return retryKey{operation: "change webhook", id: id} }

// webhookFields returns what the audit log keeps of a webhook.
func webhookFields(w *webhook.Webhook) audit.Fields {
	return audit.Fields{
		"url":       webhook.Origin(w.URL),
		"events":    w.Events,
		"allOwners": w.AllOwners,
		"disabled":  w.NeedsResume(),
	}
}

func webhookEvent(by audit.Actor, action audit.Action, w *webhook.Webhook, changes audit.Changes) audit.Event {
	subject := strconv.FormatInt(w.ID, 10)
	return audit.Event{Actor: by, Action: action, Subject: subject, Owner: w.Owner.ID, Changes: changes}
}
