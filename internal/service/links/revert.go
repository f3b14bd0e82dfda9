package links

import (
	"context"
	"reflect"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// Revert puts back the fields of an earlier version as a new one, with the checks of an edit. If none of them differs,
// the link stays at its version. The link keeps its owner, and also its lock unless the principal may change that.
//
// The history has no passwords. So the present password stays if the version had one, and is removed if it had none.
// If only the version had one, Revert returns a conflict.
func (s *Service) Revert(
	ctx context.Context, p auth.Principal, ref link.Ref, version int64, precondition Precondition,
) (*link.Link, error) {
	if err := authz.Authorize(p, authz.EditLinks); err != nil {
		return nil, err
	}
	found, err := s.Get(ctx, p, ref)
	if err != nil {
		return nil, err
	}
	if err := authz.AuthorizeLinkChange(p, found); err != nil {
		return nil, err
	}
	// No later edit changes what a version was, so it is read before the transaction, and compared inside it.
	state, err := s.stateAt(ctx, found, version)
	if err != nil {
		return nil, err
	}

	reverted, err := s.config.DB.Links.Revert(ctx, audit.ActorOf(p), found, version, func(l *link.Link) error {
		if err := authz.AuthorizeLinkChange(p, l); err != nil {
			return err
		}
		if err := precondition(l); err != nil {
			return err
		}
		plan := planRevert(p, l, state)
		if plan.NeedsPassword {
			return errs.Conflict("", "version %d had a password, which the history does not keep, and the link has "+
				"none now; set a password first, and then revert", version)
		}
		if !plan.PastDeletion.IsZero() {
			return errs.Conflict("", "version %d was to be deleted at %s, which has passed, so going back to it would "+
				"delete the link; edit the link instead", version, plan.PastDeletion.Format(time.RFC3339))
		}
		before := *l
		policy := s.config.Caches.Policy()
		// The password is nil or empty, which as a hash means the same.
		if err := s.config.Validator.Apply(policy, plan.fields, plan.fields.Password, l); err != nil {
			return err
		}
		return s.config.Validator.rejectIneffective(policy, plan.fields, &before, l)
	})
	if err != nil {
		return nil, err
	}
	s.config.Caches.LinksChanged(ctx)
	return reverted, nil
}

// RevertPlan says what a revert to one version would do to a link as it is now.
type RevertPlan struct {
	NeedsPassword   bool      // The revert is refused until the link has a password.
	RemovesPassword bool      // Visitors would no longer be asked for one.
	PastExpiry      time.Time // An expiry that would come back and has passed, or zero.
	PastDeletion    time.Time // A deleteAt that would come back and has passed, or zero. The revert is then refused.
	Disables        bool      // The link would be disabled or locked, and is neither now.
	UsesUpClicks    bool      // A click limit would come back that the link has reached.

	fields Fields
}

// ChangesNothing reports whether the link already is as the revert would leave it.
func (r RevertPlan) ChangesNothing() bool { return r.fields == Fields{} && !r.NeedsPassword }

// PlanReverts returns a plan for each of the versions, which must be one page of the link's History.
func (s *Service) PlanReverts(
	ctx context.Context, p auth.Principal, l *link.Link, versions []audit.Version,
) ([]RevertPlan, error) {
	if err := authorizeRead(p, l); err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, nil
	}
	state, err := s.stateAt(ctx, l, versions[0].Number)
	if err != nil {
		return nil, err
	}
	plans := make([]RevertPlan, len(versions))
	for i, version := range versions {
		plans[i] = planRevert(p, l, state)
		state, err = state.Undo(version.Changes)
		if err != nil {
			return nil, err
		}
	}
	return plans, nil
}

// planRevert compares a link with an earlier state. Only the fields that differ are set, so that, as in an edit, those
// that stay are not checked again.
func planRevert(p auth.Principal, l *link.Link, then audit.LinkState) RevertPlan {
	now := audit.StateOf(l)
	fields := Fields{
		URL:        ifChanged(now.URL, then.URL),
		Title:      ifChanged(now.Title, then.Title),
		Tags:       ifListChanged(now.Tags, then.Tags),
		ExpiresAt:  ifChanged(now.ExpiresAt.UTC(), then.ExpiresAt.UTC()),
		ExternalID: ifChanged(now.ExternalID, then.ExternalID),
		Disabled:   ifChanged(now.Disabled, then.Disabled),
		OptionFields: OptionFields{
			StartsAt:     ifChanged(now.StartsAt.UTC(), then.StartsAt.UTC()),
			DeleteAt:     ifChanged(now.DeleteAt.UTC(), then.DeleteAt.UTC()),
			MaxClicks:    ifChanged(now.MaxClicks, then.MaxClicks),
			ExpiredURL:   ifChanged(now.ExpiredURL, then.ExpiredURL),
			ForwardQuery: ifChanged(now.ForwardQuery, then.ForwardQuery),
			Confirm:      ifChanged(now.Confirm, then.Confirm),
			UTM:          ifChanged(now.UTM, then.UTM),
			Rules:        ifListChanged(now.Rules, then.Rules),
			Split:        ifListChanged(now.Split, then.Split),

			ForwardPath:    ifChanged(now.ForwardPath, then.ForwardPath),
			RedirectStatus: ifChanged(now.RedirectStatus, then.RedirectStatus),
		},
	}
	if fields.URL != nil {
		fields.Split = &then.Split // An edit may change the url under a split only if it gives the split too.
	}
	if authz.Can(p, authz.LockLinks) && (then.Locked != now.Locked || fields.Disabled != nil) {
		fields.Locked = &then.Locked // An edit may enable a locked link only if it gives the lock too.
	}
	if now.HasPassword && !then.HasPassword {
		fields.Password = new("")
	}

	locks := fields.Locked != nil && then.Locked
	plan := RevertPlan{
		NeedsPassword:   then.HasPassword && !now.HasPassword,
		RemovesPassword: fields.Password != nil,
		Disables:        (then.Disabled || locks) && !now.Disabled && !now.Locked,
		UsesUpClicks:    fields.MaxClicks != nil && then.MaxClicks > 0 && l.Spent >= then.MaxClicks,
		fields:          fields,
	}
	if fields.ExpiresAt != nil && then.ExpiresAt.Before(time.Now()) {
		plan.PastExpiry = then.ExpiresAt
	}
	if fields.DeleteAt != nil && then.DeleteAt.Before(time.Now()) {
		plan.PastDeletion = then.DeleteAt
	}
	return plan
}

// ifChanged returns a pointer to wanted, or nil if that is the present value.
func ifChanged[T comparable](present, wanted T) *T {
	if present == wanted {
		return nil
	}
	return &wanted
}

func ifListChanged[T any](present, wanted []T) *[]T {
	if slices.EqualFunc(present, wanted, func(a, b T) bool { return reflect.DeepEqual(a, b) }) {
		return nil
	}
	return &wanted
}
