package authz

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// AuthorizeCreate returns an error if a principal may create no link at all. allowAnonymous is the server's
// --anonymous setting.
func AuthorizeCreate(p auth.Principal, allowAnonymous bool) error {
	if p.Anonymous() && allowAnonymous {
		return nil
	}
	return Authorize(p, CreateLinks)
}

// AuthorizeLinkFeatures is for a request that asks for more than a plain link: an alias, tags, options, another
// domain, an owner or reuse. An anonymous principal may not.
func AuthorizeLinkFeatures(p auth.Principal) error {
	if p.Anonymous() {
		return errs.Forbidden("without an API key a link takes only url, title and expiresAt")
	}
	return nil
}

// AuthorizeLink returns link.ErrNotFound for a link that is not the principal's to see, so that the answer does not
// reveal which codes exist.
func AuthorizeLink(p auth.Principal, l *link.Link) error {
	if !CanSee(p, l.Owner) {
		return link.ErrNotFound
	}
	return nil
}

// AuthorizeLinkChange returns an error unless the principal may edit and delete this link.
func AuthorizeLinkChange(p auth.Principal, l *link.Link) error {
	if err := Authorize(p, EditLinks); err != nil {
		return err
	}
	if err := AuthorizeLink(p, l); err != nil {
		return err
	}
	if err := AuthorizeFor(p, EditLinks, ownerOf(l)); err != nil {
		return err
	}
	if l.Locked && !Can(p, LockLinks) {
		return errs.WithCode(errs.CodeLinkLocked,
			errs.Forbidden("an admin has locked this link, and only an admin can change it"))
	}
	return nil
}

// AuthorizeLinkMove returns an error unless the principal may give this link to another owner.
func AuthorizeLinkMove(p auth.Principal, l *link.Link) error {
	if err := AuthorizeLinkChange(p, l); err != nil {
		return err
	}
	return AuthorizeFor(p, GiveLinks, ownerOf(l))
}

func ownerOf(l *link.Link) auth.Account { return auth.Account{ID: l.Owner, Name: l.OwnerName} }

// AuthorizeLock returns an error unless the principal may lock a link.
func AuthorizeLock(p auth.Principal) error {
	if !Can(p, LockLinks) {
		return errs.WithCode(errs.CodeScopeRequired, errs.Forbidden("only an admin can lock a link"))
	}
	return nil
}

// AuthorizeMakerFilter returns an error unless the principal may select links by their maker, or by having no owner.
func AuthorizeMakerFilter(p auth.Principal) error {
	if !Can(p, ManageMakers) {
		return errs.WithCode(errs.CodeScopeRequired, errs.Forbidden(
			"only an admin sees anonymous links, so the filters anonymous and maker need the admin scope"))
	}
	return nil
}

// RedactLink returns what a principal may learn of an existing link that is returned in place of a new one. A key
// that cannot read links learns the code and the target, but not the title, the tags or the clicks.
func RedactLink(p auth.Principal, l *link.Link) *link.Link {
	if Can(p, ReadLinks) {
		return l
	}
	return &link.Link{
		Route:      l.Route,
		DomainName: l.DomainName,
		OwnerName:  l.OwnerName,
		CreatedAt:  l.CreatedAt,
		Version:    l.Version,
		UpdatedAt:  l.UpdatedAt,
	}
}
