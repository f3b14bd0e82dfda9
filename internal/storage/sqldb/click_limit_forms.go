package sqldb

import (
	"context"
	"errors"
	"time"

	"atajo/internal/core/link"
)

// formRepeatWindow is the time within which a second submission of the same form, such as a double-click,
// counts as the same visit.
const formRepeatWindow = time.Minute

// errClickNotSpent rolls back a transaction that has recorded a form but could not spend a click for it.
var errClickNotSpent = errors.New("the link has too few clicks left")

// Submission is the outcome of SubmitForm.
type Submission struct {
	// Granted is true if the visitor may be redirected.
	Granted bool
	// Repeated is true if the same form had just been submitted, so that this is not a new click.
	Repeated bool
	// Exhausted is true if this submission took the link's last click.
	Exhausted bool
}

// SubmitForm records that a visitor has submitted a link's form, with the password if it has one. If the link has a
// click limit it also spends a click, unless the submission is a repeat.
func (s *ClickLimitStore) SubmitForm(ctx context.Context, route *link.Route, formID string) (Submission, error) {
	// The forms of a link that has no limit need no row in common.
	key := retryKey{operation: "submit form", id: route.ID}
	if route.Opts().MaxClicks == 0 {
		key.name = formID
	}
	var result Submission
	err := s.retryWhileLocked(ctx, key, func() (err error) {
		result, err = s.submitFormUnlessLast(ctx, route, formID)
		if errors.Is(err, errClickNotSpent) {
			result, err = s.submitFormForLastClick(ctx, route, formID)
		}
		return err
	})
	return result, wrap("submit password form", err)
}

// submitFormUnlessLast is the fast path of SubmitForm, which does not need the feed's lock. It returns errClickNotSpent
// unless the link would have a click left afterwards.
func (s *ClickLimitStore) submitFormUnlessLast(
	ctx context.Context, route *link.Route, formID string,
) (Submission, error) {
	result := Submission{Granted: true}
	err := s.transact(ctx, s.writes, func(tx transaction) error {
		repeated, err := s.recordForm(ctx, tx, route, formID)
		if err != nil {
			return err
		}
		result.Repeated = repeated
		if repeated || route.Opts().MaxClicks == 0 {
			return nil
		}
		spent, err := s.spendUnlessLast(ctx, tx, route, 1)
		if err != nil {
			return err
		}
		if !spent {
			return errClickNotSpent
		}
		return nil
	})
	return result, err
}

// submitFormForLastClick is the slow path of SubmitForm, for a link that has at most one click left.
func (s *ClickLimitStore) submitFormForLastClick(
	ctx context.Context, route *link.Route, formID string,
) (Submission, error) {
	result := Submission{Granted: true}
	err := s.withFeedLockOnce(ctx, func(tx *changeTx) error {
		repeated, err := s.recordForm(ctx, tx, route, formID)
		if err != nil {
			return err
		}
		result.Repeated = repeated
		if repeated {
			return nil
		}
		granted, usedUp, err := spendLast(ctx, tx, route, 1)
		if err != nil {
			return err
		}
		if granted == 0 {
			return errClickNotSpent
		}
		result.Exhausted = usedUp
		return nil
	})
	if errors.Is(err, errClickNotSpent) {
		return Submission{Granted: false}, nil
	}
	return result, err
}

// recordForm records a submission, unless it repeats one within formRepeatWindow. If another transaction is recording
// the same form, recordForm waits for it to end, or fails with a lock timeout.
func (s *ClickLimitStore) recordForm(
	ctx context.Context, tx querier, route *link.Route, formID string,
) (repeated bool, err error) {
	now := time.Now()
	written, err := rowsAffected(ctx, tx, `
		INSERT INTO submitted_forms (link_id, form_id, submitted_at) `+s.dialect.oneRow(`$1, $2, $3`)+`
		ON CONFLICT (link_id, form_id) DO UPDATE SET submitted_at = excluded.submitted_at
		WHERE submitted_forms.submitted_at < $4`,
		route.ID, []byte(formID), now.UnixMilli(), now.Add(-formRepeatWindow).UnixMilli())
	if err != nil {
		return false, err
	}
	return written == 0, nil
}

// WasSubmitted reports whether SubmitForm granted this form so recently that another submission would be a repeat.
func (s *ClickLimitStore) WasSubmitted(ctx context.Context, route *link.Route, formID string) (bool, error) {
	found, err := scanValue[bool](s.lookups.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM submitted_forms WHERE link_id = $1 AND form_id = $2 AND submitted_at >= $3)`,
		route.ID, []byte(formID), time.Now().Add(-formRepeatWindow).UnixMilli()))
	return found, wrap("read submitted forms", err)
}

// PruneForms deletes some of the submissions whose window for repeats ended before the given time, and reports whether
// there may be more.
func (s *ClickLimitStore) PruneForms(ctx context.Context, before time.Time) (more bool, err error) {
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM submitted_forms WHERE (link_id, form_id) IN (
			SELECT link_id, form_id FROM submitted_forms WHERE submitted_at < $1 LIMIT $2`+s.dialect.skipLocked+`)`,
		before.Add(-formRepeatWindow).UnixMilli(), maxPruneRows)
	return deleted == maxPruneRows, wrap("prune submitted forms", err)
}
