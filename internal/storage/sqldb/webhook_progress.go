package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"atajo/internal/core/webhook"
)

// WebhookLeasePrefix begins the name of each webhook's lease.
const WebhookLeasePrefix = "webhook "

// WebhookLease returns the name of the lease that a process must hold to deliver to a webhook.
func WebhookLease(id int64) string { return WebhookLeasePrefix + strconv.FormatInt(id, 10) }

// ErrWebhookChanged means that a webhook has been edited or deleted since it was read, or that its lease is lost.
var ErrWebhookChanged = errors.New("the webhook has changed")

// SaveProgress stores w.Progress and adds attempts, for the holder of the webhook's lease. It may return
// ErrWebhookChanged.
func (s *WebhookStore) SaveProgress(
	ctx context.Context, w *webhook.Webhook, holder int64, attempts []webhook.Attempt,
) error {
	err := s.retryWhileLocked(ctx, webhookRetryKey(w.ID), func() error {
		return s.transact(ctx, s.clicks, func(tx transaction) error {
			changed, err := rowsAffected(ctx, tx, `
				UPDATE webhooks SET progress = $3 WHERE id = $1 AND revision = $2
				AND EXISTS (SELECT 1 FROM leases WHERE name = $4 AND holder = $5) AND `+s.dialect.limitLockWait,
				w.ID, w.Revision, encodeWebhookColumn(w.Progress), WebhookLease(w.ID), holder)
			if err != nil {
				return err
			}
			if changed == 0 {
				return ErrWebhookChanged
			}
			return addAttempts(ctx, tx, w.ID, attempts)
		})
	})
	return wrap("save a webhook's progress", err)
}

// AddAttempt records an attempt that has no bearing on a webhook's progress.
func (s *WebhookStore) AddAttempt(ctx context.Context, id int64, attempt webhook.Attempt) error {
	err := s.retryWhileLocked(ctx, webhookRetryKey(id), func() error {
		return s.transact(ctx, s.writes, func(tx transaction) error {
			locked, err := rowsAffected(ctx, tx,
				`UPDATE webhooks SET revision = revision WHERE id = $1 AND `+s.dialect.limitLockWait, id)
			if err != nil {
				return err
			}
			if locked == 0 {
				return ErrNoWebhook
			}
			return addAttempts(ctx, tx, id, []webhook.Attempt{attempt})
		})
	})
	return wrap("record a webhook's attempt", err)
}

// addAttempts adds attempts, and deletes all but the latest webhook.MaxAttempts.
func addAttempts(ctx context.Context, tx transaction, id int64, attempts []webhook.Attempt) error {
	if len(attempts) == 0 {
		return nil
	}
	var rows [][]any
	for _, a := range attempts[max(0, len(attempts)-webhook.MaxAttempts):] {
		rows = append(rows, []any{
			id, a.At.UnixMilli(), a.Duration.Milliseconds(), a.Items, a.Status, a.IsTest,
			a.MessageID, string(a.Event), a.Response, a.Error,
		})
	}
	_, err := tx.execEach(ctx, `
		INSERT INTO webhook_attempts
			(webhook_id, at, duration, items, status, is_test, message_id, event, response, error)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`, rows)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		DELETE FROM webhook_attempts WHERE webhook_id = $1
		AND id <= (SELECT id FROM webhook_attempts WHERE webhook_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`,
		id, webhook.MaxAttempts)
	return err
}

// Attempts returns up to limit attempts of a webhook, the latest first, from the one before beforeID unless that is 0.
func (s *WebhookStore) Attempts(ctx context.Context, id, beforeID int64, limit int) ([]webhook.Attempt, error) {
	w := &where{}
	w.add(`webhook_id = %s`, id)
	if beforeID != 0 {
		w.add(`id < %s`, beforeID)
	}
	query := `SELECT id, at, duration, items, status, is_test, message_id, event, response, error
		FROM webhook_attempts WHERE ` + w.String() + ` ORDER BY id DESC LIMIT ` + w.bind(limit)
	attempts, err := collect(ctx, s.reads, scanAttempt, query, w.args...)
	return attempts, wrap("list a webhook's attempts", err)
}

func scanAttempt(row scanner) (webhook.Attempt, error) {
	var (
		a      webhook.Attempt
		at     sql.NullInt64
		millis int64
	)
	err := row.Scan(&a.ID, &at, &millis, &a.Items, &a.Status, &a.IsTest, &a.MessageID, &a.Event, &a.Response, &a.Error)
	a.At = timeFromMillis(at)
	a.Duration = time.Duration(millis) * time.Millisecond
	return a, err
}
