package domains_test

import (
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// newSite returns a site with a second domain, brand.example, whose root leads to shop.example.
func newSite(t *testing.T) *servicetest.Site {
	site := servicetest.New(t)
	fields := domains.Fields{RootURL: new("https://shop.example/")}
	_, err := site.Domains.Create(t.Context(), site.Admin, "Brand.Example", fields)
	servicetest.Check(t, err)
	return site
}

func TestDomainThatCouldLoopOrClashIsRejected(t *testing.T) {
	site := newSite(t)
	for _, test := range []struct {
		name    string
		rootURL string
		kind    errs.Kind
		text    string
	}{
		{"brand.example", "", errs.KindConflict, "is a domain already"},
		{servicetest.Domain, "", errs.KindConflict, "is a domain already"},
		{"two words", "", errs.KindInvalid, "name: "},
		{"shop.example", "", errs.KindInvalid, "brand.example sends its root"},
		{"new.example", "https://new.example/home", errs.KindInvalid, "rootUrl: new.example is this service's own"},
		{"new.example", "https://brand.example/", errs.KindInvalid, "rootUrl: brand.example is this service's own"},
	} {
		_, err := site.Domains.Create(t.Context(), site.Admin, test.name, domains.Fields{RootURL: &test.rootURL})
		servicetest.WantError(t, err, test.kind, test.text)
	}
	if all := site.Domains.All(); len(all) != 2 {
		t.Errorf("after the errors the domains are %+v", all)
	}
}

func TestMembersListDomainsAndOnlyAdminsChangeThem(t *testing.T) {
	site := newSite(t)
	ana := site.AddMember("ana")
	home := domains.Fields{RootURL: new("https://example.com/home")}

	_, err := site.Domains.Create(t.Context(), ana, "new.example", home)
	servicetest.WantError(t, err, errs.KindForbidden, "admin scope")
	_, err = site.Domains.Edit(t.Context(), ana, "", home)
	servicetest.WantError(t, err, errs.KindForbidden, "admin scope")
	servicetest.WantError(t, site.Domains.Delete(t.Context(), ana, "brand.example"), errs.KindForbidden, "admin scope")

	_, err = site.Domains.Edit(t.Context(), site.Admin, servicetest.Domain, home)
	servicetest.Check(t, err)
	listed, err := paging.All(func(request paging.Request) (paging.Page[link.Domain], error) {
		request.Limit = 1
		return site.Domains.List(ana, request)
	})
	servicetest.Check(t, err)
	var got []string
	for _, d := range listed {
		got = append(got, d.Name+" "+d.RootURL)
	}
	want := []string{"go.example https://example.com/home", "brand.example https://shop.example/"}
	if !slices.Equal(got, want) {
		t.Errorf("the domains are %q; want %q", got, want)
	}
}

func TestOnlyAnEmptyRegisteredDomainCanBeDeleted(t *testing.T) {
	site := newSite(t)
	request := links.CreateRequest{Domain: "brand.example", Fields: links.Fields{URL: new("https://example.com/")}}
	l, err := site.Links.Create(t.Context(), site.Admin, request)
	servicetest.Check(t, err)
	remove := func(name string) error { return site.Domains.Delete(t.Context(), site.Admin, name) }

	servicetest.WantError(t, remove(servicetest.Domain), errs.KindConflict, "is the default domain")
	servicetest.WantError(t, remove("unknown.example"), errs.KindNotFound, "not one of this service's domains")
	servicetest.WantError(t, remove("brand.example"), errs.KindConflict, "brand.example")
	servicetest.Check(t, site.Links.Delete(t.Context(), site.Admin, link.Ref{Domain: "brand.example", Code: l.Code}))
	servicetest.Check(t, remove("brand.example"))
	_, err = site.Domains.Get(site.Admin, "brand.example")
	servicetest.WantError(t, err, errs.KindNotFound, "brand.example")
}

func TestShortURLsParseBackToTheirLink(t *testing.T) {
	site := newSite(t)
	for want, l := range map[string]*link.Link{
		"https://go.example/sale":         {Route: link.Route{Code: "sale"}},
		"https://brand.example/men%C3%BA": {Route: link.Route{Code: "menú"}, DomainName: "brand.example"},
	} {
		got := site.Domains.ShortURL(l)
		ref, ok := site.Domains.ParseShortURL(got)
		if got != want || !ok || ref != (link.Ref{Domain: site.Domains.NameOf(l), Code: l.Code}) {
			t.Errorf("%s parses to %+v, %t; want %s", got, ref, ok, want)
		}
	}
	for _, text := range []string{"sale", "https://go.example/", "https://other.example/sale"} {
		if ref, ok := site.Domains.ParseShortURL(text); ok {
			t.Errorf("%q parses to %+v", text, ref)
		}
	}
}

func TestBaseURLOnARegisteredDomainIsRejected(t *testing.T) {
	_, err := service.New(t.Context(), service.Config{
		DB:         newSite(t).DB,
		BaseURL:    link.BaseURL{Scheme: "https", Domain: "brand.example"},
		CodeLength: code.MinLength,
	})
	if err == nil || !strings.Contains(err.Error(), "--base-url: brand.example is a registered domain") {
		t.Errorf("got %v", err)
	}
}
