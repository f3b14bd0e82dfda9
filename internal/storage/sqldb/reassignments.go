package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// ReassignmentStore keeps the jobs that move all links and deleted codes of one account to another. Start stores a job,
// and Step does it in short transactions, which any process may run at any time.
//
// An account that is giving its links away receives none, and the reverse. So jobs form neither chains nor circles.
type ReassignmentStore struct {
	*engine
	links *LinkStore
	users *UserStore
}

// Reassignment is a job that moves an account's links to another account.
type Reassignment struct {
	From, To auth.Account
	By       audit.Actor
	// DeletesUser deactivates From at the start, and deletes them at the end. Without it, the links that From creates
	// after the start stay theirs.
	DeletesUser bool
	// IncludesLocked also moves the links that an admin has locked.
	IncludesLocked bool

	// The store sets the remaining fields.

	StartedAt time.Time
	Moved     int64 // how many links have been moved so far

	createdUntil int64    // in Unix milliseconds; links that were created later stay
	after        Position // the last link that the current pass has moved
}

// IsPaused reports whether the job waits for the end of its recipient's suspension, which would stop the links.
func (r Reassignment) IsPaused() bool { return r.To.Suspended }

// covers reports whether the job does everything that another would.
func (r Reassignment) covers(other Reassignment) bool {
	return r.To.ID == other.To.ID && (r.DeletesUser || !other.DeletesUser) &&
		(r.IncludesLocked || !other.IncludesLocked)
}

// startOfPass is the position before every link.
func startOfPass() Position { return Position{Rank: math.MinInt64} }

// selectReassignments is a query for scanReassignment, with the table as r.
const selectReassignments = `
	SELECT f.id, f.name, f.role, f.suspended, t.id, t.name, t.role, t.suspended,
		r.actor, r.front_end, COALESCE(r.key_id, 0), r.deletes_user, r.includes_locked,
		r.started_at, r.moved, r.created_until, r.after_created_at, r.after_id
	FROM reassignments r JOIN users f ON f.id = r.from_id JOIN users t ON t.id = r.to_id`

func scanReassignment(row scanner) (Reassignment, error) {
	var (
		r         Reassignment
		startedAt sql.NullInt64
	)
	err := row.Scan(
		&r.From.ID, &r.From.Name, &r.From.Role, &r.From.Suspended, &r.To.ID, &r.To.Name, &r.To.Role, &r.To.Suspended,
		&r.By.Name, &r.By.FrontEnd, &r.By.KeyID, &r.DeletesUser, &r.IncludesLocked,
		&startedAt, &r.Moved, &r.createdUntil, &r.after.Rank, &r.after.ID)
	r.StartedAt = timeFromMillis(startedAt)
	return r, err
}

// Reassignments is a list of jobs that are under way.
type Reassignments []Reassignment

// From returns the job that moves an account's links, or nil.
func (list Reassignments) From(accountID int64) *Reassignment {
	return list.find(func(r Reassignment) bool { return r.From.ID == accountID })
}

// To returns a job that moves links to an account, or nil.
func (list Reassignments) To(accountID int64) *Reassignment {
	return list.find(func(r Reassignment) bool { return r.To.ID == accountID })
}

func (list Reassignments) find(matches func(Reassignment) bool) *Reassignment {
	i := slices.IndexFunc(list, matches)
	if i < 0 {
		return nil
	}
	return &list[i]
}

// conflict returns the error for a change that must wait until the job is done.
func (r Reassignment) conflict() error {
	if r.IsPaused() {
		return errs.Conflict("", "the links of %q are being moved to %q, who is suspended; "+
			"end the suspension, or transfer them to somebody else", r.From.Name, r.To.Name)
	}
	return errs.Conflict("", "the links of %q are being moved to %q; try again when that is done",
		r.From.Name, r.To.Name)
}

// List returns all jobs that are under way, oldest first.
func (s *ReassignmentStore) List(ctx context.Context) (Reassignments, error) {
	return listReassignments(ctx, s.reads)
}

func listReassignments(ctx context.Context, q querier) (Reassignments, error) {
	jobs, err := collect(ctx, q, scanReassignment, selectReassignments+` ORDER BY r.started_at, r.from_id`)
	return jobs, wrap("list moves of links", err)
}

// findReassignment returns the job that moves an account's links, or nil if there is none.
func findReassignment(ctx context.Context, q querier, fromID int64) (*Reassignment, error) {
	job, err := scanReassignment(q.QueryRowContext(ctx, selectReassignments+` WHERE r.from_id = $1`, fromID))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, wrap("read move of links", err)
	default:
		return &job, nil
	}
}

// Start stores a job, unless the same one is under way, and returns the stored job. A job that is paused may be given
// another recipient. Any other job that involves one of the accounts is a conflict, as is the last admin's deletion.
func (s *ReassignmentStore) Start(ctx context.Context, request Reassignment) (Reassignment, error) {
	var job Reassignment
	err := s.withFeedLock(ctx, accountRetryKey(request.From.Name), func(tx *changeTx) error {
		job = request
		job.StartedAt = time.Now().UTC().Truncate(time.Millisecond)
		running, err := listReassignments(ctx, tx)
		if err != nil {
			return err
		}
		if incoming := running.To(job.From.ID); incoming != nil {
			return incoming.conflict()
		}
		if earlier := running.From(job.From.ID); earlier != nil {
			if earlier.covers(job) {
				job = *earlier
				return nil
			}
			if earlier.To.ID != job.To.ID && !earlier.IsPaused() {
				return earlier.conflict()
			}
			job.DeletesUser = job.DeletesUser || earlier.DeletesUser
			job.Moved = earlier.Moved
		}
		return s.store(ctx, tx, &job)
	})
	return job, err
}

// store checks both accounts of a new job, and stores it in place of any earlier one.
func (s *ReassignmentStore) store(ctx context.Context, tx *changeTx, job *Reassignment) (err error) {
	job.To, err = requireRecipient(ctx, tx, job.To.ID)
	if err != nil {
		return err
	}
	current, err := findAccount(ctx, tx, job.From.Name)
	if err != nil {
		return err
	}
	if current.ID != job.From.ID {
		return errs.Conflict("", "another account has just been given the name %q", job.From.Name)
	}

	job.after = startOfPass()
	if job.DeletesUser {
		job.createdUntil = math.MaxInt64
		err = s.deactivate(ctx, tx, job.By, job.From.Name)
	} else {
		// Without this bound, the job would never end while the account goes on creating links.
		job.createdUntil, err = scanValue[int64](tx.QueryRowContext(ctx, `
			SELECT COALESCE((SELECT created_at FROM links WHERE owner_id = $1 ORDER BY created_at DESC LIMIT 1), 0)`,
			job.From.ID))
	}
	if err != nil {
		return wrap("start move of links", err)
	}

	if err := deleteReassignment(ctx, tx, job.From.ID); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO reassignments (from_id, to_id, actor, front_end, key_id, deletes_user, includes_locked,
			started_at, moved, created_until, after_created_at, after_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		job.From.ID, job.To.ID, job.By.Name, string(job.By.FrontEnd), nullIfZero(job.By.KeyID), job.DeletesUser,
		job.IncludesLocked, job.StartedAt.UnixMilli(), job.Moved, job.createdUntil, job.after.Rank, job.after.ID)
	return wrap("start move of links", err)
}

// deactivate deactivates a user, unless they are the last admin.
func (s *ReassignmentStore) deactivate(ctx context.Context, tx *changeTx, by audit.Actor, name string) error {
	before, err := s.users.findDetails(ctx, tx, name)
	if err != nil {
		return err
	}
	if err := before.CheckLossOfAdmin(); err != nil {
		return err
	}
	user := before.Account
	user.Deactivated = true
	return saveUser(ctx, tx, by, before.Account, user)
}

func deleteReassignment(ctx context.Context, tx *changeTx, fromID int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM reassignments WHERE from_id = $1`, fromID)
	return wrap("end move of links", err)
}

// cancelDeletion ends the job that would delete a user, if there is one. The links that it has moved stay moved.
func cancelDeletion(ctx context.Context, tx *changeTx, userID int64) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM reassignments WHERE from_id = $1 AND deletes_user`, userID)
	return wrap("end move of links", err)
}
