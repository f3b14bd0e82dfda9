// Package importer holds the rules for what an import may add, and stores it. It works on Records, and knows nothing
// of files: package transfer reads those.
//
// An import never changes a live link. Running it twice adds nothing the second time.
package importer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/blocks"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// BatchSize is how many records to pass to Import.Add at once. It bounds how long other writes have to wait.
const BatchSize = 1000

// Destination is the database that an import writes to, and the services on it.
type Destination struct {
	DB        *sqldb.DB
	Caches    *caches.Caches
	Users     *accounts.Users
	Domains   *domains.Service
	Blocks    *blocks.Service
	Validator *links.Validator
	Allocator *links.Allocator
}

// Service starts imports. It is safe for concurrent use.
type Service struct {
	destination    Destination
	newDestination func(context.Context, *sqldb.DB) (Destination, error)
}

// New returns a Service. newDestination builds the same services on the temporary database of a dry run.
func New(destination Destination, newDestination func(context.Context, *sqldb.DB) (Destination, error)) *Service {
	return &Service{destination: destination, newDestination: newDestination}
}

// Options hold for a whole import.
type Options struct {
	// Owner is the name of the user who gets every link. If it is empty, a link goes to the user that its record
	// names, or else to the principal, or on the command line to the admin user.
	Owner  string
	DryRun bool
}

// Import is one running import. It is not subject to the rate limit, and is not safe for concurrent use.
type Import struct {
	to        Destination
	principal auth.Principal
	startedAt time.Time
	hadLinks  bool // the installation had links before, which a block or a domain's URL in the file may affect

	defaultOwner auth.Account
	forceOwner   bool // defaultOwner gets every link, whatever its record says

	usersByName      map[string]auth.Account // by the name that the file uses
	deletedDomainIDs map[string]int64        // by name, for the deleted codes on domains that are not registered
	addedUsers       []string
	addedDomains     []string

	dryRunFolder string // empty unless this is a dry run
}

// Begin starts an import. The caller must close it.
func (s *Service) Begin(ctx context.Context, p auth.Principal, options Options) (*Import, error) {
	if err := authz.Authorize(p, authz.ImportLinks); err != nil {
		return nil, err
	}
	ownerName := cmp.Or(options.Owner, p.Account.Name, auth.AdminName)
	owner, err := s.destination.Users.Get(ctx, p, ownerName)
	if errs.KindOf(err) == errs.KindNotFound {
		return nil, errs.Invalid("owner",
			"there is no user named %.80q; name another, or create the user first", ownerName)
	}
	if err != nil {
		return nil, err
	}
	anyLink := sqldb.LinkQuery{LinkFilter: sqldb.LinkFilter{Owners: auth.AllOwners()}, Limit: 1}
	existing, err := s.destination.DB.Links.List(ctx, anyLink)
	if err != nil {
		return nil, err
	}

	im := &Import{
		to:               s.destination,
		principal:        p,
		startedAt:        links.StoredTime(time.Now()),
		hadLinks:         len(existing) > 0,
		defaultOwner:     owner,
		forceOwner:       options.Owner != "",
		usersByName:      map[string]auth.Account{},
		deletedDomainIDs: map[string]int64{},
	}
	if options.DryRun {
		if err := s.makeDryRun(ctx, im); err != nil {
			return nil, err
		}
	}
	return im, nil
}

// makeDryRun points an import at a temporary database. A dry run thus takes exactly the steps of a real one, and
// finds the conflicts within a file of any size without holding its codes in memory.
func (s *Service) makeDryRun(ctx context.Context, im *Import) error {
	folder, err := os.MkdirTemp("", "atajo-dry-run-")
	if err != nil {
		return err
	}
	db, err := s.destination.DB.OpenDryRun(ctx, folder)
	if err != nil {
		return errors.Join(err, os.RemoveAll(folder))
	}
	im.to, err = s.newDestination(ctx, db)
	if err != nil {
		return errors.Join(err, db.Close(), os.RemoveAll(folder))
	}
	im.dryRunFolder = folder
	return nil
}

// Close removes the temporary database of a dry run.
func (im *Import) Close() error {
	if im.dryRunFolder == "" {
		return nil
	}
	return errors.Join(im.to.DB.Close(), os.RemoveAll(im.dryRunFolder))
}

// Added returns the names of the users and the domains that the import has added.
func (im *Import) Added() (users, domains []string) { return im.addedUsers, im.addedDomains }

// IsRecordError reports whether an error is about one record, so that the import can go on with the others.
func IsRecordError(err error) bool {
	kind := errs.KindOf(err)
	return kind == errs.KindInvalid || kind == errs.KindConflict
}
