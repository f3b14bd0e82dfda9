package manage

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

// ImportBatch is how many links Importer.Add should get at once. It bounds how
// long other writes wait.
const ImportBatch = 1000

// ImportOptions hold for a whole import.
type ImportOptions struct {
	// Owner gets every link. If it is empty, a link goes to the user that its
	// record names, or else to the caller, or for an operator to the admin user.
	Owner  string
	DryRun bool
}

// Importer adds the records of one file, free of the rate limit. It is not safe
// for concurrent use.
type Importer struct {
	m      *Manager // of a rehearsal, in a dry run
	caller auth.Principal
	begun  time.Time
	close  func() error
	inUse  bool // there were links before, which a setting in the file may affect

	owner          auth.User
	ownerOverrides bool
	users          map[string]auth.User // by their name in the file
	domains        map[string]int64     // likewise; only those for deleted codes

	addedUsers, addedDomains []string
}

// Outcome is what became of a record.
type Outcome struct {
	Created bool   // and if not, it was there already
	Warning string // may be empty
	Err     error  // a refusal
}

// BeginImport returns an Importer for an admin. Close it when done.
func (m *Manager) BeginImport(ctx context.Context, c auth.Principal, o ImportOptions) (*Importer, error) {
	if err := Require(c, auth.ScopeAdmin); err != nil {
		return nil, err
	}
	name := cmp.Or(o.Owner, c.User.Name, auth.AdminName)
	owner, err := m.User(ctx, c, name)
	if errs.KindOf(err) == errs.KindNotFound {
		return nil, errs.Invalid("owner", "there is no user named %.80q; name another, or create the user first", name)
	} else if err != nil {
		return nil, err
	}
	links, err := m.store.Links.List(ctx, sqldb.LinkQuery{Limit: 1})
	if err != nil {
		return nil, err
	}
	im := &Importer{
		m: m, caller: c, inUse: len(links) > 0, begun: stored(time.Now()), close: func() error { return nil },
		owner: owner, ownerOverrides: o.Owner != "", users: map[string]auth.User{}, domains: map[string]int64{},
	}
	if o.DryRun {
		if err := im.rehearse(ctx); err != nil {
			return nil, errors.Join(err, im.Close())
		}
	}
	return im, nil
}

// rehearse moves the import to a temporary database. A dry run thus takes the
// very steps of a real one, and finds conflicts within a file of any size.
func (im *Importer) rehearse(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "atajo-dry-run-")
	if err != nil {
		return err
	}
	im.close = func() error { return os.RemoveAll(folder) }
	stage, err := im.m.store.OpenDryRun(ctx, folder)
	if err != nil {
		return err
	}
	im.close = func() error { return errors.Join(stage.Close(), os.RemoveAll(folder)) }
	im.m, err = New(ctx, Config{Store: stage, BaseURL: im.m.config.BaseURL, CodeLength: im.m.config.CodeLength})
	return err
}

// Close removes what a dry run has written.
func (im *Importer) Close() error { return im.close() }

// Added returns the names of the users and the domains that the import has added.
func (im *Importer) Added() (users, domains []string) { return im.addedUsers, im.addedDomains }

// Add returns an outcome for each record, in order. It never changes a live
// link. After an error some of the records may be stored.
func (im *Importer) Add(ctx context.Context, records []*Record) ([]Outcome, error) {
	outcomes := make([]Outcome, len(records))
	var pending []pendingRecord
	for i, r := range records {
		arrival, err := im.arrival(ctx, r)
		if err != nil && !IsRefusal(err) {
			return nil, err
		}
		if outcomes[i].Err = err; arrival != nil {
			pending = append(pending, pendingRecord{arrival, r, &outcomes[i]})
		}
	}
	for len(pending) > 0 {
		var err error
		if pending, err = im.insert(ctx, pending); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// IsRefusal tells an error that is about one record from one that ends an import.
func IsRefusal(err error) bool {
	cause := errs.KindOf(err)
	return cause == errs.KindInvalid || cause == errs.KindConflict
}

type pendingRecord struct {
	*sqldb.LinkImport
	record  *Record
	outcome *Outcome
}

// insert gives the links IDs and stores them. It returns those to try again.
func (im *Importer) insert(ctx context.Context, pending []pendingRecord) (retry []pendingRecord, err error) {
	arrivals := make([]*sqldb.LinkImport, len(pending))
	for i, p := range pending {
		if arrivals[i] = p.LinkImport; p.RowHash != 0 {
			err = im.m.identify(ctx, p.Link)
		} else {
			p.Link.ID, err = im.m.ids.take(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := im.m.store.Links.Import(ctx, arrivals); err != nil {
		return nil, err
	}

	for _, p := range pending {
		if p.Raced || (p.RowHash != 0 && p.Conflict != nil) {
			*p.LinkImport = sqldb.LinkImport{Link: p.Link, RowHash: p.RowHash}
			retry = append(retry, p)
		} else if outcome := im.outcomeOf(p.LinkImport, p.record); !p.CheckOnly || (p.Conflict != nil && outcome.Err == nil) {
			*p.outcome = outcome
		}
	}
	im.m.changed(ctx) // a code's 404 may be cached
	return retry, nil
}
