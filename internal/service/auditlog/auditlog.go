// Package auditlog reads the audit log. The stores write it, each in the transaction of its change.
package auditlog

import (
	"context"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
)

// Service is safe for concurrent use.
type Service struct {
	db     *sqldb.DB
	owners *accounts.Owners
}

// New returns a Service.
func New(db *sqldb.DB, owners *accounts.Owners) *Service { return &Service{db: db, owners: owners} }

// Filter selects entries. An empty field selects all that the principal may read.
type Filter struct {
	Actor  string // a name in any letter case, whose account need not exist any more
	Action string
	Owner  string // the user or team that an entry belongs to, or that it has taken a link from

	From, To, Zone string // as for stats.ParseRange
}

// List returns a page of the entries that match a filter, newest first.
func (s *Service) List(
	ctx context.Context, p auth.Principal, filter Filter, request paging.Request,
) (paging.Page[audit.Entry], error) {
	if err := authz.AuthorizeAudit(p); err != nil {
		return paging.Page[audit.Entry]{}, err
	}
	query, err := parseFilter(filter)
	if err != nil {
		return paging.Page[audit.Entry]{}, err
	}
	query.AllOwners = filter.Owner == "" && authz.Can(p, authz.AccessAllAccounts)
	query.Owners, err = s.selectOwners(ctx, p, filter.Owner)
	if err != nil {
		return paging.Page[audit.Entry]{}, err
	}

	page, err := s.listOf(ctx, query).Page(request)
	for i, entry := range page.Items {
		if !authz.CanSee(p, entry.Owner) { // The principal reads it as a manager of the former owner.
			page.Items[i].Changes = audit.RedactMove(entry.Changes)
			page.Items[i].OwnerName = "" // It is the present name, so it would reveal every later renaming.
		}
	}
	return page, err
}

func (s *Service) listOf(ctx context.Context, query sqldb.AuditQuery) paging.List[audit.Entry, *sqldb.Position] {
	fetcher := func(reverse bool) func(*sqldb.Position, int) ([]audit.Entry, error) {
		return func(after *sqldb.Position, limit int) ([]audit.Entry, error) {
			query.After = after
			query.Reverse = reverse
			query.Limit = limit
			return s.db.Audit.List(ctx, query)
		}
	}
	return paging.List[audit.Entry, *sqldb.Position]{
		Name:        "audit",
		Key:         func(entry audit.Entry) *sqldb.Position { return new(sqldb.PositionOfEntry(entry)) },
		Fetch:       fetcher(false),
		FetchBefore: fetcher(true),
	}
}

// parseFilter returns the query for all of a filter but its owner.
func parseFilter(filter Filter) (sqldb.AuditQuery, error) {
	if err := validate.Line("actor", filter.Actor, accounts.MaxNameLength); err != nil {
		return sqldb.AuditQuery{}, err
	}
	action := audit.Action(filter.Action)
	if action != "" && !slices.Contains(audit.Actions(), action) {
		return sqldb.AuditQuery{}, errs.Invalid("action", "%.40q is not one of %s", action, actionNames())
	}
	period, err := stats.ParseRange(filter.From, filter.To, filter.Zone)
	return sqldb.AuditQuery{
		Actor:  filter.Actor,
		Action: action,
		From:   time.Unix(period.From, 0),
		To:     time.Unix(period.To, 0),
	}, err
}

func actionNames() string {
	var names []string
	for _, action := range audit.Actions() {
		names = append(names, string(action))
	}
	return strings.Join(names, ", ")
}

// selectOwners returns the ID of the named account, or without a name those of the teams that the principal manages.
// Anybody but an admin gets the same error for every other name, whether it exists or not.
func (s *Service) selectOwners(ctx context.Context, p auth.Principal, name string) ([]int64, error) {
	if name != "" && authz.Can(p, authz.AccessAllAccounts) {
		owner, err := s.owners.Get(ctx, p, name)
		return []int64{owner.ID}, err
	}
	var ids []int64
	for _, team := range authz.AuditedTeams(p) {
		if name == "" || link.Fold(name) == link.Fold(team.Name) {
			ids = append(ids, team.ID)
		}
	}
	if name != "" && len(ids) == 0 {
		denied := errs.Forbidden("the owner %.80q is not a team that you manage", name)
		return nil, authz.ExplainHidden(p, errs.WithCode(errs.CodeRoleRequired, denied))
	}
	return ids, nil
}
