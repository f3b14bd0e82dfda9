package accounts

import (
	"context"
	"errors"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

// RecipientField is the input that names who gets the links, in an error.
const RecipientField = "transferTo"

// Reassignments moves all links and deleted codes of an account to another, which users know as a transfer. Each Start
// method stores a job, which any server then finishes. Wait speeds that up, and reports the outcome. Starting a job
// that is under way changes nothing. It is safe for concurrent use.
type Reassignments struct {
	db     *sqldb.DB
	caches *caches.Caches
	owners *Owners
	users  *Users
	teams  *Teams
}

// NewReassignments returns the service that moves all links of an account.
func NewReassignments(db *sqldb.DB, caches *caches.Caches, users *Users) *Reassignments {
	return &Reassignments{db: db, caches: caches, owners: NewOwners(db), users: users, teams: NewTeams(db)}
}

// StartForUser starts to move a user's links to the named user or team.
func (s *Reassignments) StartForUser(
	ctx context.Context, p auth.Principal, name, recipient string,
) (sqldb.Reassignment, error) {
	user, err := s.users.Get(ctx, p, name)
	if err != nil {
		return sqldb.Reassignment{}, err
	}
	return s.start(ctx, p, sqldb.Reassignment{From: user}, recipient)
}

// StartDeletion is StartForUser for a job that deactivates the user now, and deletes them at its end.
func (s *Reassignments) StartDeletion(
	ctx context.Context, p auth.Principal, name, recipient string,
) (sqldb.Reassignment, error) {
	user, err := s.users.Get(ctx, p, name)
	if err != nil {
		return sqldb.Reassignment{}, err
	}
	return s.start(ctx, p, sqldb.Reassignment{From: user, DeletesUser: true}, recipient)
}

// StartForTeam starts to move a team's links to the named user or team.
func (s *Reassignments) StartForTeam(
	ctx context.Context, p auth.Principal, name, recipient string,
) (sqldb.Reassignment, error) {
	team, err := s.teams.authorize(ctx, p, authz.GiveLinks, name)
	if err != nil {
		return sqldb.Reassignment{}, err
	}
	return s.start(ctx, p, sqldb.Reassignment{From: team}, recipient)
}

func (s *Reassignments) start(
	ctx context.Context, p auth.Principal, job sqldb.Reassignment, recipient string,
) (sqldb.Reassignment, error) {
	var err error
	job.To, err = s.findRecipient(ctx, p, job.From, recipient)
	if err != nil {
		return sqldb.Reassignment{}, err
	}
	job.By = audit.ActorOf(p)
	job.IncludesLocked = authz.Can(p, authz.LockLinks)
	if !job.IncludesLocked {
		if err := s.requireNoLockedLink(ctx, job.From); err != nil {
			return sqldb.Reassignment{}, err
		}
	}
	job, err = s.db.Reassignments.Start(ctx, job)
	return job, withRecipientField(err)
}

func (s *Reassignments) findRecipient(
	ctx context.Context, p auth.Principal, from auth.Account, name string,
) (auth.Account, error) {
	if name == "" {
		return auth.Account{}, errs.Invalid(RecipientField, "needs the name of the user or team that gets the links")
	}
	recipient, err := s.owners.Recipient(ctx, p, name)
	if err != nil {
		return auth.Account{}, withRecipientField(err)
	}
	if recipient.ID == from.ID {
		return auth.Account{}, errs.Invalid(RecipientField,
			"%q has the links now; choose another user or team", from.Name)
	}
	return recipient, nil
}

// withRecipientField turns an error about a link's new owner into one about RecipientField.
func withRecipientField(err error) error {
	cause, ok := errors.AsType[*errs.Error](err)
	if !ok || (cause.Field != "owner" && cause.Kind != errs.KindForbidden) {
		return err
	}
	return &errs.Error{Kind: cause.Kind, Code: cause.Code, Field: RecipientField, Message: cause.Message}
}

func (s *Reassignments) requireNoLockedLink(ctx context.Context, account auth.Account) error {
	isAnyLocked, err := s.db.Reassignments.OwnsLockedLink(ctx, account.ID)
	if err != nil || !isAnyLocked {
		return err
	}
	return errs.WithCode(errs.CodeLinkLocked,
		errs.Forbidden("an admin has locked a link of %q, so only an admin can transfer all its links", account.Name))
}

// UnderWay returns the jobs that move the links of an account which the principal may see.
func (s *Reassignments) UnderWay(ctx context.Context, p auth.Principal) (sqldb.Reassignments, error) {
	jobs, err := s.db.Reassignments.List(ctx)
	return slices.DeleteFunc(jobs, func(job sqldb.Reassignment) bool { return !authz.CanSee(p, job.From.ID) }), err
}

// CountLinks counts the links that a job would move from an account.
func (s *Reassignments) CountLinks(ctx context.Context, p auth.Principal, from auth.Account) (link.Count, error) {
	if err := authz.AuthorizeFor(p, authz.GiveLinks, from); err != nil {
		return link.Count{}, err
	}
	query := sqldb.CountQuery{Owners: auth.OwnedBy(from.ID), Policy: s.caches.Policy()}
	return s.db.Links.CountAffected(ctx, query), nil
}
