package importer

import (
	"cmp"
	"context"
	"fmt"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/domains"
)

// setDomain puts a link on its record's domain, and adds that domain if it is new and the import is an admin's.
func (im *Import) setDomain(ctx context.Context, l *link.Link, record *Record) error {
	err := im.to.Validator.SetDomain(l, record.Domain)
	if err == nil || im.isRestricted {
		return err
	}
	host, err := link.ParseHost("domain", record.Domain)
	if err != nil {
		return err
	}
	name := host.Domain()
	if record.Deleted { // the domain may have been deleted too, and must not come back
		l.Domain, err = im.deletedDomainID(ctx, name)
		return err
	}

	// A conflict means that somebody else has just added the domain.
	err = im.createDomain(ctx, name, domains.Fields{})
	if err != nil && errs.KindOf(err) != errs.KindConflict {
		return err
	}
	if err := im.to.Caches.RefreshPolicy(ctx); err != nil {
		return err
	}
	if err := im.to.Validator.SetDomain(l, name); err != nil {
		return err
	}
	return im.setFields(l, record) // checks the targets again, since one may lead to the new domain
}

// deletedDomainID returns the ID under which deleted codes of an unregistered domain are kept.
func (im *Import) deletedDomainID(ctx context.Context, name string) (int64, error) {
	if id, ok := im.deletedDomainIDs[name]; ok {
		return id, nil
	}
	id, err := im.to.DB.Domains.IDForDeletedCodes(ctx, name)
	if err != nil {
		return 0, err
	}
	im.deletedDomainIDs[name] = id
	return id, nil
}

func (im *Import) createDomain(ctx context.Context, name string, fields domains.Fields) error {
	domain, err := im.to.Domains.Create(ctx, im.principal, name, fields)
	if err != nil {
		return err
	}
	im.added.Domains = append(im.added.Domains, domain.Name)
	return nil
}

// Domain is a domain in a file. An empty Name means the default domain.
type Domain link.Domain

func (Domain) noun() string { return "a domain" }

// addTo gives an existing domain only the settings that it lacks.
func (d Domain) addTo(ctx context.Context, im *Import) (warning string, err error) {
	existing, err := im.to.Domains.Lookup(d.Name)
	if err != nil {
		return "", im.createDomain(ctx, d.Name, exportedFields(link.Domain(d)))
	}

	// An older release has exported these URLs with their placeholders escaped.
	inFile := link.Domain(d)
	inFile.RootURL = link.UnescapePlaceholders(d.RootURL)
	inFile.NotFoundURL = link.UnescapePlaceholders(d.NotFoundURL)
	inFile.ID = existing.ID
	inFile.Name = existing.Name

	merged := withMissingSettings(existing, inFile)
	if merged != existing {
		if _, err := im.to.Domains.Edit(ctx, im.principal, d.Name, exportedFields(merged)); err != nil {
			return "", err
		}
	}

	switch {
	case withMissingSettings(inFile, existing) != merged:
		warning = "the domain %s keeps the settings that it has here, and takes only those that it lacks"
	case merged != existing && im.hadLinks:
		warning = "the domain %s now has the file's settings, where it had none"
	default:
		return "", nil
	}
	return fmt.Sprintf(warning, existing.Name), nil
}

// withMissingSettings returns d, with the value of other for each setting that d lacks.
func withMissingSettings(d, other link.Domain) link.Domain {
	d.RootURL = cmp.Or(d.RootURL, other.RootURL)
	d.NotFoundURL = cmp.Or(d.NotFoundURL, other.NotFoundURL)
	d.UnknownPathURL = cmp.Or(d.UnknownPathURL, other.UnknownPathURL)
	d.Suggest = d.Suggest || other.Suggest
	d.AppleAppSiteAssociation = cmp.Or(d.AppleAppSiteAssociation, other.AppleAppSiteAssociation)
	d.AssetLinks = cmp.Or(d.AssetLinks, other.AssetLinks)
	return d
}

func exportedFields(d link.Domain) domains.Fields {
	return domains.Fields{
		RootURL:                 &d.RootURL,
		NotFoundURL:             &d.NotFoundURL,
		UnknownPathURL:          &d.UnknownPathURL,
		Suggest:                 &d.Suggest,
		AppleAppSiteAssociation: &d.AppleAppSiteAssociation,
		AssetLinks:              &d.AssetLinks,
		Exported:                true,
	}
}

// DomainServing returns the name of the domain whose links a visit to the host would find. For the default domain
// it is empty.
func (im *Import) DomainServing(host string) (string, error) {
	policy := im.to.Caches.Policy()
	if policy.Domains.Len()+policy.Deleted.Len() == 0 {
		return "", nil
	}
	if parsed, err := link.ParseHost("", host); err == nil {
		host = parsed.Domain()
	}
	domain := policy.DomainOf(host, im.to.Domains.BaseURL().Host())
	if domain == nil {
		return "", errs.Invalid("domain", "%.253s was deleted here, or is under another domain, so it finds no links; "+
			"add it, or use --keep-domains", host)
	}
	if domain.ID == link.DefaultDomain {
		return "", nil
	}
	return domain.Name, nil
}

// DomainNames returns the names of the installation's domains.
func (im *Import) DomainNames() []string {
	var names []string
	for _, domain := range im.to.Domains.All() {
		names = append(names, domain.Name)
	}
	return names
}
