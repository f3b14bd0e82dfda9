package manage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

const maxSearchLength = 2000

// Filter selects links. An empty field selects all.
type Filter struct {
	Search string
	Tag    string
	Domain string
	Owner  string
	Status string
	Sort   string // "created", the default, or "clicks"
}

// Links lists the links that the caller may see and the filter selects.
func (m *Manager) Links(ctx context.Context, c auth.Principal, f Filter, p Paging) (Page[*link.Link], error) {
	if err := Require(c, auth.ScopeRead); err != nil {
		return Page[*link.Link]{}, err
	}
	f.Sort = cmp.Or(f.Sort, "created")
	q, err := m.query(f)
	if err != nil {
		return Page[*link.Link]{}, err
	}
	return paginate(f.Sort, p, func(l *link.Link) *sqldb.Position { return new(q.PositionOf(l)) },
		func(after *sqldb.Position, limit int) ([]*link.Link, error) {
			owner, visible, err := m.visibleUser(ctx, c, f.Owner)
			domain, unknown := m.domainIn(q.Policy, f.Domain)
			if !visible || unknown != nil {
				return nil, err
			}
			if f.Domain != "" {
				q.Domain = &domain.ID
			}
			q.Owner, q.After, q.Limit = owner, after, limit
			return m.store.Links.List(ctx, q)
		})
}

func (m *Manager) query(f Filter) (sqldb.LinkQuery, error) {
	q := sqldb.LinkQuery{
		Search:   strings.TrimSpace(f.Search),
		Tag:      strings.TrimSpace(f.Tag),
		Status:   link.Status(f.Status),
		Now:      time.Now(),
		Policy:   m.policy(),
		ByClicks: f.Sort == "clicks",
	}
	if ref, pasted := m.ParseShortURL(q.Search); pasted {
		q.Search = ref.Code
	}
	if q.Status != "" && !slices.Contains(link.Statuses(), q.Status) {
		return q, errs.Invalid("status", "%.80q is not a status; use one of %s", f.Status, link.Statuses())
	}
	if !q.ByClicks && f.Sort != "created" {
		return q, errs.Invalid("sort", "%.80q is not an order; use created or clicks", f.Sort)
	}
	return q, cmp.Or(checkText("q", q.Search, maxSearchLength), checkText("tag", q.Tag, MaxTagLength))
}

// visibleUser returns the ID of the user whose things a list should show, or 0
// for everybody's. If the caller may see none of the named user's, visible is false.
func (m *Manager) visibleUser(ctx context.Context, c auth.Principal, name string) (id int64, visible bool, err error) {
	switch {
	case !c.Admin():
		return c.User.ID, name == "" || link.Fold(name) == link.Fold(c.User.Name), nil
	case name == "":
		return 0, true, nil
	}
	user, err := m.User(ctx, c, name)
	if errs.KindOf(err) == errs.KindNotFound {
		return 0, false, nil
	}
	return user.ID, err == nil, err
}

// OverviewOwner returns the ID of the user whose statistics the caller gets on
// asking for the named one's, or 0 for everybody's. The name may be empty.
func (m *Manager) OverviewOwner(ctx context.Context, c auth.Principal, name string) (int64, error) {
	if err := Require(c, auth.ScopeRead); err != nil {
		return 0, err
	}
	id, visible, err := m.visibleUser(ctx, c, name)
	if err == nil && !visible {
		return 0, errs.NotFound("there is no user named %.80q", name)
	}
	return id, err
}

// Tags lists the caller's own tags by name.
func (m *Manager) Tags(ctx context.Context, c auth.Principal, p Paging) (Page[sqldb.Tag], error) {
	if err := Require(c, auth.ScopeRead); err != nil {
		return Page[sqldb.Tag]{}, err
	}
	return paginate("tags", p, func(t sqldb.Tag) string { return t.Name },
		func(after string, limit int) ([]sqldb.Tag, error) {
			if err := checkText("cursor", after, MaxTagLength); err != nil {
				return nil, err
			}
			return m.store.Tags.List(ctx, c.User.ID, after, limit)
		})
}

// TagNames returns the first of the caller's own tags, at a cost that does not
// grow with their links.
func (m *Manager) TagNames(ctx context.Context, c auth.Principal, limit int) ([]string, error) {
	if err := Require(c, auth.ScopeRead); err != nil {
		return nil, err
	}
	return m.store.Tags.Names(ctx, c.User.ID, "", limit)
}
