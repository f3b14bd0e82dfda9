package links

import (
	"context"
	"errors"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// CheckForwardedPath returns a conflict on a field if a new link would take visits from a link that forwards paths, as
// "wiki/login" would from "wiki", and the principal may not create links for that one's owner.
func CheckForwardedPath(ctx context.Context, db *sqldb.DB, p auth.Principal, field string, l *link.Link) error {
	if !strings.Contains(l.Code, "/") {
		return nil
	}
	forwarder, err := findForwarder(ctx, db, l.Domain, l.Code)
	if err != nil || forwarder == nil || authz.CanFor(p, authz.CreateLinks, forwarder.Owner) {
		return err
	}
	return errs.WithCode(errs.CodeAliasTaken, errs.Conflict(field,
		"is a path of %q, which forwards paths and has another owner; choose another", forwarder.Code))
}

// findForwarder returns the link with the longest code that forwards a path, or nil if there is none.
func findForwarder(ctx context.Context, db *sqldb.DB, domain int64, path string) (*link.Link, error) {
	for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		// An imported code may end in the slash.
		for _, code := range []string{path[:end+1], path[:end]} {
			found, err := db.Links.Find(ctx, domain, code)
			switch {
			case errors.Is(err, link.ErrNotFound):
			case err != nil:
				return nil, err
			case found.ForwardsPath():
				return found, nil
			}
		}
	}
	return nil, nil
}
