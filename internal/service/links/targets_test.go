package links_test

import (
	"testing"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestPathPlaceholderInAHostKeepsALinkFromForwardingPaths(t *testing.T) {
	site := servicetest.New(t)
	validator := links.NewValidator(site.Domains, false)
	apply := func(l *link.Link, fields links.Fields) error { return validator.Apply(&link.Policy{}, fields, nil, l) }
	const inHost = "https://{path}.example.com/"
	forwards := links.Fields{OptionFields: links.OptionFields{ForwardPath: new(true)}}

	servicetest.WantError(t, apply(&link.Link{}, links.Fields{URL: new(inHost)}), errs.KindInvalid, "url: has {path}")

	// Such a target was accepted before {path} had a meaning.
	stored := &link.Link{Route: link.Route{URL: inHost}}
	servicetest.Check(t, apply(stored, links.Fields{Title: new("Still editable")}))
	servicetest.WantError(t, apply(stored, forwards), errs.KindInvalid, "url: has {path}")

	stored = &link.Link{Route: link.Route{URL: "https://example.com/{path}"}}
	stored.SetOptions(link.Options{Split: []link.Variant{{URL: inHost, Weight: 1}}})
	servicetest.WantError(t, apply(stored, forwards), errs.KindInvalid, "split[0].url: has {path}")
}
