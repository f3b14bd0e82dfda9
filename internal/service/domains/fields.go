package domains

import (
	"atajo/internal/core/link"
)

// Fields are the parts of a domain that an admin sets. A nil field stays as it is, and an empty one is cleared.
type Fields struct {
	RootURL        *string
	NotFoundURL    *string
	UnknownPathURL *string // may be link.NoRedirect
	Suggest        *bool

	// These two are JSON.
	AppleAppSiteAssociation *string
	AssetLinks              *string

	// SeparatePaths gives the fields the meaning that they have in Shlink. NotFoundURL then does not change where
	// paths of several segments go, and an empty UnknownPathURL sends those nowhere.
	SeparatePaths bool

	// Exported says that the URLs come from an Atajo export. See link.Policy.FromExport.
	Exported bool
}

// apply checks the fields, and sets them on a domain.
func (s *Service) apply(policy *link.Policy, fields Fields, d *link.Domain) error {
	if fields.Exported {
		policy = new(*policy)
		policy.FromExport = true
	}
	cleanURL := func(field string) func(string) (string, error) {
		return func(raw string) (string, error) { return s.cleanRedirect(policy, field, raw, fields.Exported) }
	}
	cleanPathURL := func(raw string) (string, error) {
		if raw == link.NoRedirect && !fields.SeparatePaths {
			return raw, nil
		}
		return cleanURL("unknownPathUrl")(raw)
	}

	pathURL := &d.UnknownPathURL
	if fields.SeparatePaths {
		pathURL = new(d.URLForPaths())
	}
	for _, text := range []struct {
		change, stored *string
		clean          func(string) (string, error)
	}{
		{fields.RootURL, &d.RootURL, cleanURL("rootUrl")},
		{fields.NotFoundURL, &d.NotFoundURL, cleanURL("notFoundUrl")},
		{fields.UnknownPathURL, pathURL, cleanPathURL},
		{fields.AppleAppSiteAssociation, &d.AppleAppSiteAssociation, link.CleanAppleAppSiteAssociation},
		{fields.AssetLinks, &d.AssetLinks, link.CleanAssetLinks},
	} {
		if text.change == nil {
			continue
		}
		cleaned, err := text.clean(*text.change)
		if err != nil {
			return err
		}
		*text.stored = cleaned
	}
	if fields.SeparatePaths {
		d.SetURLForPaths(*pathURL)
	}
	if fields.Suggest != nil {
		d.Suggest = *fields.Suggest
	}
	return nil
}

// cleanRedirect is CleanOptionalTarget for a URL of a domain, which may have placeholders. One from an export may
// have them anywhere, because an older release accepted that. Those in the wrong place stay unfilled.
func (s *Service) cleanRedirect(policy *link.Policy, field, raw string, isExported bool) (string, error) {
	if !isExported {
		if err := link.CheckPlaceholders(field, raw); err != nil {
			return "", err
		}
	}
	target, err := s.CleanOptionalTarget(policy, field, raw)
	return link.UnescapePlaceholders(target), err
}
