package importer_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service"
	"atajo/internal/service/importer"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servicetest"
)

func newImporter(t *testing.T, site *servicetest.Site) *importer.Service {
	t.Helper()
	newDestination := func(ctx context.Context, db *sqldb.DB) (importer.Destination, error) {
		return service.NewImportDestination(ctx, service.Config{DB: db, BaseURL: site.Domains.BaseURL(), CodeLength: 7})
	}
	destination, err := newDestination(t.Context(), site.DB)
	servicetest.Check(t, err)
	return importer.New(destination, newDestination, importer.RateLimits{})
}

func describe(outcome importer.Outcome) string {
	switch {
	case outcome.Err != nil:
		return "failed: " + outcome.Err.Error()
	case outcome.Created:
		return "created: " + outcome.Warning
	default:
		return "unchanged: " + outcome.Warning
	}
}

func TestDryRunHasTheOutcomesOfARealRunAndChangesNothing(t *testing.T) {
	site := servicetest.New(t)
	site.AddLink(site.Admin, "here", links.Fields{})
	site.AddLink(site.Admin, "spam", links.Fields{URL: new("https://spam.example/")})
	_, err := site.Blocks.Add(t.Context(), site.Admin, "spam.example")
	servicetest.Check(t, err)

	const target = "https://example.com/here"
	tests := []struct {
		record importer.Record
		want   string
	}{
		{importer.Record{Code: "new", URL: target, Owner: new("ana"), Domain: "brand.example"}, "created: "},
		{importer.Record{URL: target}, "created: "},
		{importer.Record{Code: "old", Deleted: true}, "created: "},
		{importer.Record{Code: "here", URL: target}, "unchanged: "},
		{importer.Record{Code: "here", URL: target, Title: "New"}, `unchanged: "here" exists already`},
		{importer.Record{Code: "here", URL: target + "2"}, `failed: code: "here" is taken`},
		{importer.Record{Code: "here", Deleted: true}, `failed: code: "here" is deleted in the file`},
		{importer.Record{Code: "spam", URL: "https://spam.example/"}, "unchanged: "},
		{importer.Record{Code: "spam2", URL: "https://spam.example/"}, "failed: url: links to spam.example are"},
		{importer.Record{Code: "many", URL: target, Clicks: -1}, "failed: clicks: "},
		{importer.Record{Code: "key", URL: target, Options: link.Options{PasswordHash: "x"}}, "failed: passwordHash: "},
	}
	var records []*importer.Record
	for _, test := range tests {
		records = append(records, &test.record)
	}

	for _, run := range []struct {
		dryRun    bool
		wantLinks int64
	}{{true, 2}, {false, 4}} {
		im, err := newImporter(t, site).Begin(t.Context(), site.Admin, importer.Options{DryRun: run.dryRun})
		servicetest.Check(t, err)
		outcomes, err := im.Add(t.Context(), records)
		servicetest.Check(t, err)
		servicetest.Check(t, im.Close())
		for i, test := range tests {
			if got := describe(outcomes[i]); !strings.HasPrefix(got, test.want) {
				t.Errorf("%+v, record %d: got %q; want %q", run, i, got, test.want)
			}
		}
		if added := fmt.Sprint(im.Added()); added != "{[ana] [] [brand.example] [] 0}" {
			t.Errorf("%+v adds %s", run, added)
		}
		stored, err := site.Links.ListByOffset(t.Context(), site.Admin, links.Filter{}, paging.OffsetRequest{})
		if err != nil || stored.Total != run.wantLinks {
			t.Errorf("%+v leaves %d links, %v", run, stored.Total, err)
		}
	}
}

func TestImportNeedsTheWriteScopeAndAnOwnerWhoExists(t *testing.T) {
	site := servicetest.New(t)
	imports := newImporter(t, site)

	_, err := imports.Begin(t.Context(), auth.NewPrincipal(site.Admin.Account, auth.ScopeCreate), importer.Options{})
	servicetest.WantError(t, err, errs.KindForbidden, "write scope")
	_, err = imports.Begin(t.Context(), site.Admin, importer.Options{Owner: "nobody"})
	servicetest.WantError(t, err, errs.KindInvalid, "owner: there is no user")
}
