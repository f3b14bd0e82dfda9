package manage

import (
	"cmp"
	"context"
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// settle puts a link on its record's domain, which it adds if need be.
func (im *Importer) settle(ctx context.Context, l *link.Link, r *Record) error {
	if im.m.place(l, r.Domain) == nil {
		return nil
	}
	host, err := link.ParseHost("domain", r.Domain)
	if err != nil {
		return err
	}
	name := host.Domain()
	if r.Deleted { // its domain may have been deleted too, and must not come back
		if l.Domain = im.domains[name]; l.Domain == 0 {
			l.Domain, err = im.m.store.Domains.IDForDeletedCodes(ctx, name)
			im.domains[name] = l.Domain
		}
		return err
	}
	if err := im.createDomain(ctx, name, DomainFields{}); err != nil && errs.KindOf(err) != errs.KindConflict {
		return err
	}
	if err := im.m.refreshPolicy(ctx); err != nil {
		return err
	}
	if err := im.m.place(l, name); err != nil {
		return err
	}
	return im.fill(l, r) // again, since a target may lead to the new domain
}

func (im *Importer) createDomain(ctx context.Context, name string, f DomainFields) error {
	d, err := im.m.CreateDomain(ctx, im.caller, name, f)
	if err == nil {
		im.addedDomains = append(im.addedDomains, d.Name)
	}
	return err
}

// DomainServing returns the name of the domain whose codes a visit to a host finds,
// which is empty for the default domain.
func (im *Importer) DomainServing(host string) (string, error) {
	policy := im.m.policy()
	if len(policy.Domains)+len(policy.Deleted) == 0 {
		return "", nil
	}
	if parsed, err := link.ParseHost("", host); err == nil {
		host = parsed.Domain()
	}
	switch d := policy.DomainOf(host, im.m.config.BaseURL.Host()); {
	case d == nil:
		return "", errs.Invalid("domain", "%.253s was deleted here, or is under another domain, so it finds no links; "+
			"add it, or use --keep-domains", host)
	case d.ID == link.DefaultDomain:
		return "", nil
	default:
		return d.Name, nil
	}
}

// Domains returns the names of the installation's domains.
func (im *Importer) Domains() (names []string) {
	for _, d := range im.m.allDomains(im.m.policy()) {
		names = append(names, d.Name)
	}
	return names
}

// own gives a link to its owner.
func (im *Importer) own(ctx context.Context, l *link.Link, name *string) (err error) {
	owner := im.owner
	if name != nil && !im.ownerOverrides {
		owner, err = im.user(ctx, *name)
	}
	l.Owner, l.OwnerName = owner.ID, owner.Name
	return err
}

// user returns the named user, who is added as a member without keys if need be.
func (im *Importer) user(ctx context.Context, name string) (auth.User, error) {
	u, known := im.users[name]
	if known || name == "" {
		return u, nil
	}
	u, err := im.m.User(ctx, im.caller, name)
	if errs.KindOf(err) == errs.KindNotFound {
		u, err = im.m.CreateUser(ctx, im.caller, name, auth.RoleMember)
		if err == nil {
			im.addedUsers = append(im.addedUsers, u.Name)
		}
	}
	if err == nil {
		im.users[name] = u
	}
	return u, err
}

// AddDomain adds a domain, or gives one that exists the URLs that it lacks. An
// empty name is the default domain's.
func (im *Importer) AddDomain(ctx context.Context, d link.Domain) (warning string, err error) {
	has, unknown := im.m.domainIn(im.m.policy(), d.Name)
	f := DomainFields{RootURL: new(cmp.Or(has.RootURL, d.RootURL)), NotFoundURL: new(cmp.Or(has.NotFoundURL, d.NotFoundURL))}
	switch {
	case unknown != nil:
		err = im.createDomain(ctx, d.Name, f)
	case *f.RootURL != has.RootURL || *f.NotFoundURL != has.NotFoundURL:
		if _, err = im.m.EditDomain(ctx, im.caller, d.Name, f); err == nil && im.inUse {
			warning = fmt.Sprintf("the domain %s now has the file's rootUrl or notFoundUrl, where it had none", has.Name)
		}
	}
	if (d.RootURL != "" && d.RootURL != *f.RootURL) || (d.NotFoundURL != "" && d.NotFoundURL != *f.NotFoundURL) {
		warning = fmt.Sprintf("the domain %s keeps the URLs that it has here, and takes only those that it lacks", has.Name)
	}
	return warning, err
}

// AddSuspension suspends a user, unless that would stop what works here.
func (im *Importer) AddSuspension(ctx context.Context, name string) (warning string, err error) {
	if im.ownerOverrides {
		return fmt.Sprintf("%.80q is suspended in the file, but their links go to %q and will work", name, im.owner.Name), nil
	}
	u, err := im.m.User(ctx, im.caller, name)
	if errs.KindOf(err) == errs.KindNotFound {
		if _, err = im.user(ctx, name); err == nil {
			_, err = im.m.EditUser(ctx, im.caller, name, UserFields{Suspended: new(true)})
		}
	} else if err == nil && !u.Suspended {
		warning = fmt.Sprintf("%q is suspended in the file but not here, so their links will work; suspend them if they should not", u.Name)
	}
	return warning, err
}

// AddBlock blocks a host.
func (im *Importer) AddBlock(ctx context.Context, host string) (warning string, err error) {
	before := im.m.policy()
	blocked, err := im.m.BlockHost(ctx, im.caller, host)
	if err == nil && im.inUse && !before.Blocked[blocked.Host] {
		warning = fmt.Sprintf("%s is now blocked, which also stops the links to it that were here", blocked.Host)
	}
	return warning, err
}
