package resolve

import (
	"context"
	"errors"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// SpendClick takes one of the clicks of a link that has MaxClicks, and reports
// whether one was left. It always needs the primary database.
func (r *Resolver) SpendClick(ctx context.Context, route *link.Route) (bool, error) {
	if !r.clickLimitBreaker.allow(primaryLookupTimeout) {
		return false, errBreakerOpen()
	}
	granted, exhausted, err := r.config.Store.ClickLimits.Spend(ctx, route)
	r.recordClickLimitResult(err)
	if exhausted {
		r.announceExhausted(ctx)
	}
	return granted, err
}

// SubmitForm records that a link's form was submitted and accepted.
// granted reports whether the visitor may be redirected. repeated reports whether
// the same form was submitted a moment ago, as in a double-click.
// A submission that is not repeated spends a click if the link has MaxClicks.
//
// formID may be empty, in which case the submission is never a repeat.
func (r *Resolver) SubmitForm(
	ctx context.Context, route *link.Route, formID string,
) (granted, repeated bool, err error) {
	if route.Opts().MaxClicks <= 0 {
		return true, r.submitUnlimitedForm(ctx, route, formID), nil
	}
	if formID == "" {
		granted, err = r.SpendClick(ctx, route)
		return granted, false, err
	}

	if !r.clickLimitBreaker.allow(primaryLookupTimeout) {
		return false, false, errBreakerOpen()
	}
	submitCtx, cancel := context.WithTimeout(ctx, primaryLookupTimeout)
	defer cancel()
	result, err := r.config.Store.ClickLimits.SubmitForm(submitCtx, route, formID)
	r.recordClickLimitResult(err)
	if result.Exhausted {
		r.announceExhausted(ctx)
	}
	return result.Granted, result.Repeated, err
}

// recordClickLimitResult passes the result of a call to the circuit breaker. A
// locked row is no failure of the database, and must not turn other links away.
func (r *Resolver) recordClickLimitResult(err error) {
	if errors.Is(err, sqldb.ErrLocked) {
		err = nil
	}
	r.clickLimitBreaker.record(err)
}

// submitUnlimitedForm records the form of a link that has no click limit, and
// reports whether it is a repeat. If the database fails, the form counts as new,
// because such a link must keep working in an outage.
func (r *Resolver) submitUnlimitedForm(ctx context.Context, route *link.Route, formID string) (repeated bool) {
	if formID == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, duplicateCheckTimeout)
	defer cancel()
	result, err := r.config.Store.ClickLimits.SubmitForm(ctx, route, formID)
	return err == nil && result.Repeated
}

// WasSubmitted reports whether a form opened a link a moment ago. It
// returns false if the database fails.
func (r *Resolver) WasSubmitted(ctx context.Context, route *link.Route, formID string) bool {
	ctx, cancel := context.WithTimeout(ctx, primaryLookupTimeout)
	defer cancel()
	submitted, err := r.config.Store.ClickLimits.WasSubmitted(ctx, route, formID)
	return err == nil && submitted
}

// announceExhausted has all nodes pick up the change that marks a link as having
// no clicks left, so that they stop asking the database for one.
func (r *Resolver) announceExhausted(ctx context.Context) {
	// Polls run one at a time, and a failed poll is not shared. Without a timeout,
	// a visit could wait in an outage for the poll of every visit before it.
	ctx, cancel := context.WithTimeout(ctx, primaryLookupTimeout)
	defer cancel()
	_ = r.Changed(ctx) // if this fails, the next regular poll finds the change
}
