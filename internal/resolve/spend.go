package resolve

import (
	"context"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// unlimitedFormTimeout is how long a visitor waits for the database where that
// only keeps a double-click from counting twice.
const unlimitedFormTimeout = 250 * time.Millisecond

// SpendClick takes one of the clicks of a link that has MaxClicks, and reports
// whether one was left. Only the primary database can tell.
func (r *Resolver) SpendClick(ctx context.Context, route *link.Route) (bool, error) {
	if !r.spending.admit(primaryPatience) {
		return false, errs.Unavailable("the database is not available")
	}
	granted, last, err := r.config.Store.ClickLimits.Spend(ctx, route)
	r.spending.note(err)
	if last {
		r.announceUsedUp(ctx)
	}
	return granted, err
}

// SubmitForm is for a password form with the right password. It reports whether
// the visitor may pass, and whether the same form has just let them. If not, it
// spends a click of a link that has MaxClicks. formID may be empty.
func (r *Resolver) SubmitForm(ctx context.Context, route *link.Route, formID string) (granted, repeated bool, err error) {
	limited := route.Opts().MaxClicks > 0
	switch {
	case !limited:
		return true, formID != "" && r.repeatsUnlimited(ctx, route, formID), nil
	case formID == "":
		granted, err = r.SpendClick(ctx, route)
		return granted, false, err
	case !r.spending.admit(primaryPatience):
		return false, false, errs.Unavailable("the database is not available")
	}
	submitting, cancel := context.WithTimeout(ctx, primaryPatience)
	defer cancel()
	result, err := r.config.Store.ClickLimits.SubmitForm(submitting, route, formID)
	r.spending.note(err)
	if result.UsedUp {
		r.announceUsedUp(ctx)
	}
	return result.Granted, result.Repeated, err
}

// repeatsUnlimited takes a form for new if the database cannot tell, since a link
// without a limit must go on working in an outage.
func (r *Resolver) repeatsUnlimited(ctx context.Context, route *link.Route, formID string) bool {
	ctx, cancel := context.WithTimeout(ctx, unlimitedFormTimeout)
	defer cancel()
	result, err := r.config.Store.ClickLimits.SubmitForm(ctx, route, formID)
	return err == nil && result.Repeated
}

// WasSubmitted reports whether a password form is known to have just opened a link.
func (r *Resolver) WasSubmitted(ctx context.Context, route *link.Route, formID string) bool {
	ctx, cancel := context.WithTimeout(ctx, primaryPatience)
	defer cancel()
	found, err := r.config.Store.ClickLimits.WasSubmitted(ctx, route, formID)
	return err == nil && found
}

func (r *Resolver) announceUsedUp(ctx context.Context) {
	// Visits take turns to poll, and a poll that fails serves none of the others.
	ctx, cancel := context.WithTimeout(ctx, primaryPatience)
	defer cancel()
	_ = r.Changed(ctx) // failing that, the next poll tells
}
