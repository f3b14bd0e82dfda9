package links

import (
	"fmt"

	"atajo/internal/core/link"
	"atajo/internal/service/domains"
)

// targetCleaner checks the URLs that a request gives to one link.
type targetCleaner struct {
	domains *domains.Service
	policy  *link.Policy
	before  link.Route // the link as it was, which is empty for a new one
}

// clean returns the stored form of a URL. An error names the given field.
func (c *targetCleaner) clean(field, raw string) (string, error) {
	// A link keeps a target whose scheme is no longer allowed. Requests repeat it when they change another rule, or
	// send all fields.
	if link.IsAppTarget(raw) && c.before.FindURL(func(url string) bool { return url == raw }) != "" {
		return raw, nil
	}
	if link.HasPathPlaceholder(raw) && !c.policy.FromExport {
		if err := link.CheckPathPlaceholder(field, raw); err != nil {
			return "", err
		}
	}
	return c.domains.CleanTarget(c.policy, field, raw)
}

// cleanOptional is clean for a field that may be empty.
func (c *targetCleaner) cleanOptional(field, raw string) (string, error) {
	if raw == "" {
		return "", nil
	}
	return c.clean(field, raw)
}

// validatePathPlaceholders checks the targets of a link that forwards paths. It also covers those that were stored
// while {path} was only text to the link.
func validatePathPlaceholders(l *link.Link) error {
	if l.Options == nil || !l.Options.ForwardPath {
		return nil
	}
	for i, rule := range l.Options.Rules {
		if err := link.CheckPathPlaceholder(fmt.Sprintf("rules[%d].url", i), rule.URL); err != nil {
			return err
		}
	}
	for i, variant := range l.Options.Split {
		if err := link.CheckPathPlaceholder(fmt.Sprintf("split[%d].url", i), variant.URL); err != nil {
			return err
		}
	}
	return link.CheckPathPlaceholder("url", l.URL)
}
