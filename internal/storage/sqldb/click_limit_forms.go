package sqldb

import (
	"context"
	"errors"
	"time"

	"atajo/internal/core/link"
)

// repeatWindow is how long a second submit of a password form is the same visit.
const repeatWindow = time.Minute

// errTooFewClicks rolls back a transaction that could not spend a click.
var errTooFewClicks = errors.New("the link has too few clicks left")

// Submission is the outcome of SubmitForm.
type Submission struct {
	Granted  bool // the visitor may pass
	Repeated bool // the form had already opened the link, so this is no new click
	UsedUp   bool // it took the link's last click
}

// SubmitForm notes that a password form has opened a link. Unless the form has
// just done so before, it also spends a click if the link has a limit.
func (s *ClickLimitStore) SubmitForm(ctx context.Context, route *link.Route, formID string) (Submission, error) {
	result := Submission{Granted: true}
	err := s.transact(ctx, s.writes, func(tx transaction) (err error) {
		result.Repeated, err = noteForm(ctx, tx, route, formID)
		if result.Repeated || err != nil || route.Opts().MaxClicks == 0 {
			return err
		}
		spent, err := spendIfPlenty(ctx, tx, route, 1)
		if err == nil && !spent {
			return errTooFewClicks
		}
		return err
	})
	if errors.Is(err, errTooFewClicks) {
		result, err = s.submitLastForm(ctx, route, formID)
	}
	return result, wrap("submit password form", err)
}

func (s *ClickLimitStore) submitLastForm(ctx context.Context, route *link.Route, formID string) (Submission, error) {
	result := Submission{Granted: true}
	err := s.change(ctx, func(tx *changeTx) (err error) {
		result.Repeated, err = noteForm(ctx, tx, route, formID)
		if result.Repeated || err != nil {
			return err
		}
		granted, usedUp, err := spendLast(ctx, tx, route, 1)
		if err == nil && granted == 0 {
			return errTooFewClicks
		}
		result.UsedUp = usedUp
		return err
	})
	if errors.Is(err, errTooFewClicks) {
		return Submission{}, nil
	}
	return result, err
}

// noteForm waits for any other transaction that notes the same form.
func noteForm(ctx context.Context, tx querier, route *link.Route, formID string) (repeated bool, err error) {
	now := time.Now()
	written, err := affected(ctx, tx, `
		INSERT INTO submitted_forms (link_id, form_id, submitted_at) VALUES ($1, $2, $3)
		ON CONFLICT (link_id, form_id) DO UPDATE SET submitted_at = excluded.submitted_at
		WHERE submitted_forms.submitted_at < $4`,
		route.ID, []byte(formID), now.UnixMilli(), now.Add(-repeatWindow).UnixMilli())
	return written == 0 && err == nil, err
}

// WasSubmitted reports whether a password form has just opened a link.
func (s *ClickLimitStore) WasSubmitted(ctx context.Context, route *link.Route, formID string) (bool, error) {
	found, err := scanValue[bool](s.lookups.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM submitted_forms WHERE link_id = $1 AND form_id = $2 AND submitted_at >= $3)`,
		route.ID, []byte(formID), time.Now().Add(-repeatWindow).UnixMilli()))
	return found, wrap("read submitted forms", err)
}

// PruneForms forgets some of the forms that could no longer be repeated at the
// given time, and reports whether there may be more.
func (s *ClickLimitStore) PruneForms(ctx context.Context, before time.Time) (more bool, err error) {
	n, err := affected(ctx, s.clicks, `
		DELETE FROM submitted_forms WHERE (link_id, form_id) IN (
			SELECT link_id, form_id FROM submitted_forms WHERE submitted_at < $1 LIMIT $2)`,
		before.Add(-repeatWindow).UnixMilli(), pruneRows)
	return n == pruneRows, wrap("prune submitted forms", err)
}
