package sqldb

import (
	"context"
	"errors"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/lib/background"
)

const (
	// BulkStepLinks is the most links that one call of LinkStore.BulkStep handles.
	BulkStepLinks = maxStepLinks

	// bulkLockWait is how long a bulk change waits for a locked row that one link needs, before it leaves that link.
	bulkLockWait = time.Second
	// bulkSettleTimeout bounds the wait for the statistics of moved links. A server does the rest by itself.
	bulkSettleTimeout = 4 * time.Second
	// maxDryRunClaims bounds the memory in which a dry run notes the external IDs that it would have moved.
	maxDryRunClaims = 200_000
)

// ErrLinkChanged is the outcome for a link that was edited after the caller of BulkStep read it.
var ErrLinkChanged = errs.Conflict("", "the link keeps being edited by another request; try again")

// BulkChange is one change to many links, which LinkStore.BulkStep makes in steps. It is not safe for concurrent use.
type BulkChange struct {
	By audit.Actor
	// Apply gets each link as it is in the step's transaction, and may edit it as for LinkStore.Update, but may not
	// give it an external ID. If it returns an error, that link stays as it is.
	Apply  func(*link.Link) error
	Delete bool // deletes the links for which Apply returns nil
	DryRun bool

	hasMoved bool
	// claimed holds the external IDs that earlier steps of a dry run would have given to a new owner.
	claimed map[externalKey]bool
}

// BulkOutcome says what a step has done with one link.
type BulkOutcome struct {
	Changed bool
	Err     error // from Apply, or a conflict, link.ErrNotFound, ErrLinkChanged or ErrLocked
}

// bulkPlan is what a step is going to store.
type bulkPlan struct {
	outcomes []BulkOutcome
	edits    []linkEdit
	deletes  []*link.Link
	hasMoves bool
}

// BulkStep changes the first of some links in one transaction, each as Update or Delete does, and returns their
// outcomes in order: at least one, and at most BulkStepLinks. A link that is no longer at the given version is left
// alone. The caller should leave time for other writes before the next step, and call FinishBulk after the last.
func (s *LinkStore) BulkStep(ctx context.Context, change *BulkChange, links []*link.Link) ([]BulkOutcome, error) {
	links = links[:min(len(links), BulkStepLinks)]
	if change.DryRun {
		plan, err := change.plan(ctx, s.reads, &s.dialect, links, links)
		return plan.outcomes, err
	}

	// A step that meets a locked row, or an external ID that a create has just taken, is halved until the link at
	// fault is alone.
	for len(links) > 1 {
		outcomes, err := s.tryBulkStep(ctx, change, links)
		isOneLinksFault := isLockTimeout(err) || isExternalIDTaken(err)
		if ctx.Err() != nil || !isOneLinksFault {
			return outcomes, err
		}
		links = links[:len(links)/2]
	}
	deadline := time.Now().Add(bulkLockWait)
	for {
		outcomes, err := s.tryBulkStep(ctx, change, links)
		switch {
		case isExternalIDTaken(err):
			return []BulkOutcome{{Err: err}}, nil
		case ctx.Err() != nil || !isLockTimeout(err):
			return outcomes, err
		case time.Now().After(deadline):
			return []BulkOutcome{{Err: ErrLocked}}, nil
		}
		time.Sleep(maxRetryBackoff)
	}
}

func isExternalIDTaken(err error) bool {
	e, ok := errors.AsType[*errs.Error](err)
	return ok && e.Code == errs.CodeExternalIDTaken
}

func (s *LinkStore) tryBulkStep(ctx context.Context, change *BulkChange, links []*link.Link) ([]BulkOutcome, error) {
	ids := make([]int64, len(links))
	for i, l := range links {
		ids[i] = l.ID
	}
	var plan bulkPlan
	err := s.withFeedLockOnce(ctx, func(tx *changeTx) error {
		step := func() error {
			current, err := readLinksByID(ctx, tx, tx.dialect, ids)
			if err != nil {
				return wrap("read links", err)
			}
			plan, err = change.plan(ctx, tx, tx.dialect, links, current)
			if err != nil {
				return err
			}
			if change.Delete {
				return wrap("delete links", deleteLinks(ctx, tx, change.By, plan.deletes...))
			}
			return saveEdits(ctx, tx, change.By, plan.edits...)
		}
		if s.busy.Load() {
			return background.Run(background.KeepUp, step)
		}
		return step()
	})
	if err != nil {
		return nil, err
	}
	change.hasMoved = change.hasMoved || plan.hasMoves
	if len(plan.deletes) > 0 {
		s.cleanUpAfterDelete(ctx, plan.deletes...)
	}
	return plan.outcomes, nil
}

// FinishBulk gives the statistics of the links that a change has moved a moment to follow them.
func (s *LinkStore) FinishBulk(ctx context.Context, change *BulkChange) {
	if !change.hasMoved {
		return
	}
	s.eraser.request() // A link that gets an owner loses its maker.
	ctx, cancel := context.WithTimeout(ctx, bulkSettleTimeout)
	defer cancel()
	s.settleMoves(ctx)
}

// plan decides what happens to the expected links, given their current state. It writes nothing. It stops early if the
// edits are large, so that the transaction stays short.
func (c *BulkChange) plan(
	ctx context.Context, q querier, d *dialect, expected, current []*link.Link,
) (bulkPlan, error) {
	byID := make(map[int64]*link.Link, len(current))
	for _, l := range current {
		byID[l.ID] = l
	}
	var (
		plan  bulkPlan
		edits []linkEdit // one for each outcome
		bytes int
	)
	for _, l := range expected {
		edit, err := c.edit(byID[l.ID], l.Version)
		edits = append(edits, edit)
		plan.outcomes = append(plan.outcomes, BulkOutcome{Err: err})
		bytes += edit.changes.Size()
		if bytes > paging.MaxBytes {
			break
		}
	}
	if err := c.checkMoves(ctx, q, d, edits, plan.outcomes); err != nil {
		return bulkPlan{}, err
	}

	for i, edit := range edits {
		switch {
		case plan.outcomes[i].Err != nil:
		case c.Delete:
			plan.outcomes[i].Changed = true
			plan.deletes = append(plan.deletes, edit.before)
		case len(edit.changes) > 0:
			plan.outcomes[i].Changed = true
			plan.edits = append(plan.edits, edit)
			plan.hasMoves = plan.hasMoves || edit.after.Owner != edit.before.Owner
		}
	}
	return plan, nil
}

// edit applies the change to a copy of a link, which is nil if it has been deleted.
func (c *BulkChange) edit(current *link.Link, expectedVersion int64) (linkEdit, error) {
	switch {
	case current == nil:
		return linkEdit{}, link.ErrNotFound
	case current.Version != expectedVersion:
		return linkEdit{}, ErrLinkChanged
	}
	edited := *current
	if err := c.Apply(&edited); err != nil {
		return linkEdit{}, err
	}
	edit := linkEdit{before: current, after: &edited}
	if !c.Delete {
		edit.changes = audit.DiffLinks(current, &edited)
	}
	return edit, nil
}

// checkMoves returns an error if a new owner cannot receive links. It sets the outcome of each link that cannot move
// because of its external ID.
func (c *BulkChange) checkMoves(
	ctx context.Context, q querier, d *dialect, edits []linkEdit, outcomes []BulkOutcome,
) error {
	var (
		moved   []*link.Link
		indexes []int
		checked = map[int64]bool{}
	)
	for i, edit := range edits {
		if outcomes[i].Err != nil || edit.after.Owner == edit.before.Owner {
			continue
		}
		moved = append(moved, edit.after)
		indexes = append(indexes, i)
		if !checked[edit.after.Owner] {
			if _, err := requireRecipient(ctx, q, edit.after.Owner); err != nil {
				return err
			}
			checked[edit.after.Owner] = true
		}
	}

	holders, err := readHolders(ctx, q, d, moved)
	if err != nil {
		return err
	}
	if !c.DryRun || c.claimed == nil || len(c.claimed) > maxDryRunClaims {
		c.claimed = map[externalKey]bool{}
	}
	for i, l := range moved {
		key := externalKeyOf(l)
		switch {
		case l.ExternalID == "":
		case holders[key] != nil || c.claimed[key]:
			outcomes[indexes[i]].Err = externalIDTakenAtRecipient(l)
		default:
			c.claimed[key] = true
		}
	}
	return nil
}
