package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/lib/background"
)

// maxStepLinks is the most links that one transaction of a background job moves or deletes. Other changes wait for it.
const maxStepLinks = 250

// StepOutcome says how a step of a Reassignment has ended.
type StepOutcome int

// The outcomes of a step.
const (
	// StepAdvanced means that the next step can follow.
	StepAdvanced StepOutcome = iota
	// StepBlocked means that nothing could be done, because the job is paused or needs a locked row.
	StepBlocked
	// StepEnded means that there is no job any more.
	StepEnded
)

// Step runs one transaction of a job, and brings job up to date. It moves some links or, if none is left, ends the job.
// The caller should leave time for other writes before the next step.
//
// The job goes through the account's links in passes, oldest first. A pass skips locked rows, and misses links that
// are stored behind it, so the job ends only when a look from the start finds none.
func (s *ReassignmentStore) Step(ctx context.Context, job *Reassignment) (StepOutcome, error) {
	var (
		outcome = StepEnded
		stored  *Reassignment
	)
	err := s.withFeedLockOnce(ctx, func(tx *changeTx) (err error) {
		stored, err = findReassignment(ctx, tx, job.From.ID)
		if err != nil || stored == nil {
			return err
		}
		advance := func() (err error) {
			outcome, err = s.advance(ctx, tx, stored)
			return err
		}
		if s.busy.Load() {
			return background.Run(background.KeepUp, advance)
		}
		return advance()
	})
	switch {
	// A create does not take the feed's lock, so it can give the user a link just before they are deleted.
	case isLockTimeout(err) && ctx.Err() == nil, errors.Is(err, errAccountRace):
		return StepBlocked, nil
	case err != nil:
		return StepBlocked, wrap("move links", err)
	case stored != nil:
		*job = *stored
	}
	return outcome, nil
}

func (s *ReassignmentStore) advance(ctx context.Context, tx *changeTx, job *Reassignment) (StepOutcome, error) {
	if job.IsPaused() {
		return StepBlocked, nil
	}
	links, err := readNextToMove(ctx, tx, job)
	if err != nil {
		return 0, err
	}
	if len(links) > 0 {
		job.after = *LinkQuery{}.PositionOf(links[len(links)-1])
		job.Moved += int64(len(links))
		if err := moveLinks(ctx, tx, job, links); err != nil {
			return 0, err
		}
		return StepAdvanced, saveProgress(ctx, tx, job)
	}

	w := job.linksToMove()
	left, err := collect(ctx, tx, scanValue[int64],
		`SELECT l.id FROM links l WHERE `+w.String()+` ORDER BY l.created_at, l.id LIMIT 1`, w.args...)
	switch {
	case err != nil:
		return 0, err
	case len(left) == 0:
		return StepEnded, finishReassignment(ctx, tx, job)
	case job.after == startOfPass():
		return StepBlocked, nil
	default:
		job.after = startOfPass()
		return StepAdvanced, saveProgress(ctx, tx, job)
	}
}

// linksToMove returns the conditions that select the links which the job has yet to move, on the links table as l.
func (r Reassignment) linksToMove() *where {
	w := &where{}
	w.addOwners(`l.owner_id`, auth.OwnedBy(r.From.ID))
	w.add(`l.created_at <= %s`, r.createdUntil)
	if !r.IncludesLocked {
		w.add(`NOT l.locked`)
	}
	return w
}

// readNextToMove locks and returns the links of a job's next step, in the order of the pass. Large links make a step
// shorter, because SQLite rewrites the whole row of each.
func readNextToMove(ctx context.Context, tx *changeTx, job *Reassignment) ([]*link.Link, error) {
	w := job.linksToMove()
	w.addPosition(tx.dialect, `l.created_at`, `l.id`, `>`, &job.after)
	query := fmt.Sprintf(`
		SELECT %s FROM (SELECT l.id FROM links l WHERE %s ORDER BY l.created_at, l.id LIMIT %d%s) c %s %s
		ORDER BY l.created_at, l.id`,
		sizedLinkColumns(), w, maxStepLinks, tx.dialect.skipLocked, fmt.Sprintf(tx.dialect.joinLink, `c.id`), linkJoins)
	return readStep(ctx, tx, query, w.args)
}

// readStep runs a query for sized links, and returns the first of them, whole, that fit in paging.MaxBytes.
func readStep(ctx context.Context, tx *changeTx, query string, args []any) ([]*link.Link, error) {
	sized, err := collect(ctx, tx, scanSizedLink, query, args...)
	if err != nil {
		return nil, err
	}

	var links []*link.Link
	count := paging.CountThatFit(sized, func(l sizedLink) int { return l.textBytes })
	err = eachWhole(ctx, tx, tx.dialect, sized[:count], func(l *link.Link) error {
		links = append(links, l)
		return nil
	})
	return links, err
}

// moveLinks gives links to a job's recipient. It does for many links what saveEdits does for a move.
func moveLinks(ctx context.Context, tx *changeTx, job *Reassignment, links []*link.Link) error {
	for _, l := range links {
		l.Owner = job.To.ID
		l.OwnerName = job.To.Name
	}
	events, err := addMoveVersions(ctx, tx, job, links)
	if err != nil {
		return err
	}

	var (
		ids               []int64
		linkRows, tagRows [][]any
	)
	for _, l := range links {
		key := l.Key()
		tx.invalidate(key)
		ids = append(ids, l.ID)
		linkRows = append(linkRows,
			[]any{l.Owner, reuseHash(l), createdByValue(l), l.Version, l.UpdatedAt.UnixMilli(), key.Domain, key.Code})
		for _, tag := range l.Tags {
			tagRows = append(tagRows, []any{l.Owner, tag, l.CreatedAt.UnixMilli(), l.ID})
		}
	}
	_, err = tx.execEach(ctx, `
		UPDATE links SET (owner_id, reuse_hash, created_by, version, updated_at) = ($1, $2, $3, $4, $5)
		WHERE domain_id = $6 AND key = $7`, linkRows)
	if err != nil {
		return err
	}
	_, err = tx.execEach(ctx,
		`UPDATE link_tags SET owner_id = $1 WHERE tag = $2 AND created_at = $3 AND link_id = $4`, tagRows)
	if err != nil {
		return err
	}
	if err := moveClicks(ctx, tx, ids, job.From.ID, job.To.ID); err != nil {
		return err
	}
	return appendEvents(ctx, tx.transaction, events...)
}

// addMoveVersions moves the external IDs of links that have their new owner, adds the move to their histories, and
// returns its events. A link loses an ID that the recipient has already. Its history then keeps the ID, and it gets an
// event of its own, which names the field.
func addMoveVersions(ctx context.Context, tx *changeTx, job *Reassignment, links []*link.Link) ([]audit.Event, error) {
	if err := releaseExternalIDs(ctx, tx, links...); err != nil {
		return nil, err
	}
	rejected, err := claimExternalIDs(ctx, tx, links...)
	if err != nil {
		return nil, err
	}

	var events []audit.Event
	add := func(event audit.Event, links ...*link.Link) error {
		err := addVersions(ctx, tx.transaction, job.By, event.Changes, links...)
		for _, l := range links {
			event.Links = append(event.Links, audit.RefOf(l))
		}
		event.Changes = audit.RedactLink(event.Changes)
		events = append(events, event)
		return err
	}
	for _, l := range rejected {
		event := job.event(audit.LinkUpdated)
		event.Changes["externalId"] = audit.NewChange(l.ExternalID, nil)
		l.ExternalID = ""
		if err := add(event, l); err != nil {
			return nil, err
		}
	}
	others := slices.DeleteFunc(slices.Clone(links), func(l *link.Link) bool { return slices.Contains(rejected, l) })
	if len(others) > 0 {
		err = add(job.event(audit.LinkUpdated), others...)
	}
	return events, err
}

// event returns an event of the job that belongs to both accounts.
func (r Reassignment) event(action audit.Action) audit.Event {
	return audit.Event{
		Actor:       r.By,
		Action:      action,
		Owner:       r.To.ID,
		FormerOwner: r.From.ID,
		Changes:     audit.Changes{"owner": audit.NewChange(r.From.Name, r.To.Name)},
	}
}

func saveProgress(ctx context.Context, tx *changeTx, job *Reassignment) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE reassignments SET moved = $2, after_created_at = $3, after_id = $4 WHERE from_id = $1`,
		job.From.ID, job.Moved, job.after.Rank, job.after.ID)
	return err
}

// finishReassignment ends a job that has no links left: it moves the deleted codes, and deletes the user if it should.
func finishReassignment(ctx context.Context, tx *changeTx, job *Reassignment) error {
	if err := deleteReassignment(ctx, tx, job.From.ID); err != nil {
		return err
	}
	if err := passDeletedCodes(ctx, tx, job.From.ID, job.To.ID); err != nil {
		return err
	}
	event := job.event(audit.LinksTransferred)
	event.Subject = job.From.Name
	if err := appendEvents(ctx, tx.transaction, event); err != nil {
		return err
	}
	if job.DeletesUser {
		return deleteUser(ctx, tx, job.By, job.From)
	}
	return renewFormerOwnerValue(ctx, tx, job.From.ID)
}

// SettleClicks makes statistics and single clicks follow the links that steps have moved, in at most half of the time
// that ctx has left. A server also does that by itself.
func (s *ReassignmentStore) SettleClicks(ctx context.Context) { s.links.settleMoves(ctx) }

// OwnsLockedLink reports whether an admin has locked one of an account's links. It takes a scan.
func (s *ReassignmentStore) OwnsLockedLink(ctx context.Context, accountID int64) (bool, error) {
	found := false
	index, _ := indexFor(LinkFilter{Owners: auth.OwnedBy(accountID)})
	err := s.runScan(ctx, func(ctx context.Context, sc *scan) error {
		return sc.eachChunk(ctx, index, nil, func(c chunk) (bool, error) {
			w := c.where(sc.dialect)
			// The order keeps PostgreSQL on the chunk's index.
			query := fmt.Sprintf(`SELECT l.id FROM %s WHERE %s AND l.locked ORDER BY %s DESC, %s DESC LIMIT 1`,
				c.table, w, c.rank, c.id)
			ids, err := collect(ctx, sc.db, scanValue[int64], query, w.args...)
			found = len(ids) > 0
			return found, err
		})
	})
	return found, wrap("look for locked links", err)
}
