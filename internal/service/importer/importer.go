// Package importer holds the rules for what an import may add, and stores it. It works on Records, and knows nothing
// of files: package transfer reads those.
//
// An import never changes a live link. Running it twice adds nothing the second time.
//
// An admin's import restores all that a file holds. Anybody else's is restricted: see restricted.go and rate_limit.go.
package importer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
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
	Owners    *accounts.Owners
	Users     *accounts.Users
	Teams     *accounts.Teams
	Domains   *domains.Service
	Blocks    *blocks.Service
	Validator *links.Validator
	Allocator *links.Allocator
}

// Service starts imports. It is safe for concurrent use.
type Service struct {
	destination    Destination
	newDestination func(context.Context, *sqldb.DB) (Destination, error)
	limits         RateLimits
	dryRunLimit    *ratelimit.Limiter
}

// New returns a Service. newDestination builds the same services on the temporary database of a dry run.
func New(
	destination Destination, newDestination func(context.Context, *sqldb.DB) (Destination, error), limits RateLimits,
) *Service {
	return &Service{
		destination:    destination,
		newDestination: newDestination,
		limits:         limits,
		dryRunLimit:    newDryRunLimiter(limits),
	}
}

// Options hold for a whole import.
type Options struct {
	// Owner is the name of the user or the team that gets every link. If it is empty, a link goes to the owner that its
	// record names, or else to the principal, or on the command line to the admin user.
	Owner  string
	DryRun bool
}

// Import is one running import. It is not safe for concurrent use.
type Import struct {
	service      *Service
	to           Destination
	principal    auth.Principal
	isRestricted bool // the principal is not an admin
	startedAt    time.Time
	hadLinks     bool // the installation had links before, which a block or a domain's URL in the file may affect

	defaultOwner auth.Account
	forceOwner   bool // defaultOwner gets every link, whatever its record says

	accountsByName   map[string]auth.Account // by the name that the file uses
	isNewAccount     map[int64]bool          // by ID, for those that this import has added
	deletedDomainIDs map[string]int64        // by name, for the deleted codes on domains that are not registered
	added            Added

	limitErr     error         // set once a rate limit is reached
	triedByOwner map[int64]int // the new links of a restricted dry run

	dryRunFolder string // empty unless this is a dry run
}

// Begin starts an import. The caller must close it.
func (s *Service) Begin(ctx context.Context, p auth.Principal, options Options) (*Import, error) {
	if err := authz.Authorize(p, authz.ImportLinks); err != nil {
		return nil, err
	}
	ownerName := cmp.Or(options.Owner, p.Account.Name, auth.AdminName)
	owner, err := s.destination.Owners.Authorize(ctx, p, authz.ImportLinks, ownerName)
	if err != nil {
		return nil, err
	}
	anyLink := sqldb.LinkQuery{LinkFilter: sqldb.LinkFilter{Owners: auth.AllOwners()}, Limit: 1}
	existing, err := s.destination.DB.Links.List(ctx, anyLink)
	if err != nil {
		return nil, err
	}

	im := &Import{
		service:          s,
		to:               s.destination,
		principal:        p,
		isRestricted:     !authz.Can(p, authz.ImportInstallation),
		startedAt:        links.StoredTime(time.Now()),
		hadLinks:         len(existing) > 0,
		defaultOwner:     owner,
		forceOwner:       options.Owner != "",
		accountsByName:   map[string]auth.Account{},
		isNewAccount:     map[int64]bool{},
		triedByOwner:     map[int64]int{},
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

func (im *Import) isDryRun() bool { return im.dryRunFolder != "" }

// Close removes the temporary database of a dry run.
func (im *Import) Close() error {
	if !im.isDryRun() {
		return nil
	}
	return errors.Join(im.to.DB.Close(), os.RemoveAll(im.dryRunFolder))
}

// Added holds the names of what an import has added besides links.
type Added struct {
	Users, Teams, Domains, Blocklists []string
	// Blocks is the number of single hosts and URLs.
	Blocks int
}

// Added returns what the import has added so far.
func (im *Import) Added() Added { return im.added }

// IsRecordError reports whether an error is about one record, so that the import can go on with the others.
func IsRecordError(err error) bool {
	kind := errs.KindOf(err)
	return kind == errs.KindInvalid || kind == errs.KindConflict || kind == errs.KindForbidden
}
