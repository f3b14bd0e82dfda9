package links_test

import (
	"fmt"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/auditlog"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
	"atajo/internal/testutil/servicetest"
)

func selectTag(tag string) links.Selection {
	return links.Selection{Filter: &links.SelectionFilter{Criteria: links.Criteria{Tags: []string{tag}}}}
}

func selectCodes(codes ...string) (selection links.Selection) {
	for _, code := range codes {
		selection.Refs = append(selection.Refs, link.Ref{Code: code})
	}
	return selection
}

// bulkAfterDryRun makes a change, and checks that its dry run has given the same result.
func bulkAfterDryRun(t *testing.T, site *servicetest.Site, p auth.Principal, r links.BulkRequest) links.BulkResult {
	t.Helper()
	r.DryRun = true
	expected, err := site.Links.Bulk(t.Context(), p, r)
	servicetest.Check(t, err)
	r.DryRun = false
	result, err := site.Links.Bulk(t.Context(), p, r)
	servicetest.Check(t, err)
	apitest.Equal(t, "the result after its dry run", result, expected)
	return result
}

func countsOf(r links.BulkResult) string {
	return fmt.Sprintf("%d matched, %d changed, %d failed", r.Matched, r.Changed, r.Failed)
}

func linkNamed(t *testing.T, site *servicetest.Site, code string) *link.Link {
	t.Helper()
	l, err := site.Links.Get(t.Context(), site.Admin, link.Ref{Code: code})
	servicetest.Check(t, err)
	return l
}

func TestBulkHandlesEachLinkOfAFilterOnceOverSeveralSteps(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ana := site.AddMember("ana")
		requests := make([]links.CreateRequest, sqldb.BulkStepLinks+10)
		for i := range requests {
			requests[i].Fields = links.Fields{URL: new("https://example.com/"), Tags: &[]string{"old"}}
		}
		_, err := site.Links.CreateBatch(t.Context(), ana, requests)
		servicetest.Check(t, err)
		site.AddLink(ana, "untagged", links.Fields{})
		site.AddLink(site.Admin, "theirs", links.Fields{Tags: &[]string{"old"}})

		// The edit takes each link out of the filter.
		retag := links.BulkRequest{Selection: selectTag("old"), AddTags: []string{"new"}, RemoveTags: []string{"old"}}
		result := bulkAfterDryRun(t, site, ana, retag)
		apitest.Equal(t, "retagging", countsOf(result), "260 matched, 260 changed, 0 failed")
		result = bulkAfterDryRun(t, site, ana, retag)
		apitest.Equal(t, "doing it again", countsOf(result), "0 matched, 0 changed, 0 failed")

		// No link could take this many tags, and only some failures are listed.
		tooMany := links.BulkRequest{Selection: selectTag("new")}
		for i := range links.MaxTags {
			tooMany.AddTags = append(tooMany.AddTags, fmt.Sprint(i))
		}
		result = bulkAfterDryRun(t, site, ana, tooMany)
		apitest.Equal(t, "too many tags", countsOf(result), "260 matched, 0 changed, 260 failed")
		apitest.Equal(t, "the listed errors", len(result.Errors), links.MaxBulkErrors)

		result = bulkAfterDryRun(t, site, ana, links.BulkRequest{Selection: selectTag("new"), Delete: true})
		apitest.Equal(t, "deleting", countsOf(result), "260 matched, 260 changed, 0 failed")
		left, err := site.Links.List(t.Context(), site.Admin, links.ListRequest{})
		servicetest.Check(t, err)
		apitest.Equal(t, "the links that are left", len(left.Items), 2)
		apitest.Equal(t, "the version of another owner's link", linkNamed(t, site, "theirs").Version, 1)
	})
}

func TestBulkEditLeavesTheSameLinksAndRecordsAsSingleEdits(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		site.AddTeam("sales")
		starts := []links.Fields{
			{Title: new("First"), Tags: &[]string{"a", "b"}},
			{Title: new("Second"), Tags: &[]string{"b"}},
			{Disabled: new(true), OptionFields: links.OptionFields{MaxClicks: new(int64(9))}},
		}
		change := links.Fields{
			URL:      new("https://example.com/new"),
			Title:    new("New"),
			Tags:     &[]string{"b", "c"},
			Disabled: new(true),
			Owner:    new("sales"),
			OptionFields: links.OptionFields{
				MaxClicks: new(int64(5)),
				DeleteAt:  new(time.Now().Add(time.Hour)),
				Password:  new("secret"),
			},
		}
		for i, fields := range starts {
			fields.URL = new(fmt.Sprint("https://example.com/", i))
			site.AddLink(site.Admin, fmt.Sprint("bulk", i), fields)
			site.AddLink(site.Admin, fmt.Sprint("single", i), fields)
			_, err := site.Links.Edit(t.Context(), site.Admin, link.Ref{Code: fmt.Sprint("single", i)}, change)
			servicetest.Check(t, err)
		}
		request := links.BulkRequest{Selection: selectCodes("bulk0", "bulk1", "BULK1", "bulk2"), Set: change}
		result, err := site.Links.Bulk(t.Context(), site.Admin, request)
		servicetest.Check(t, err)
		apitest.Equal(t, "the counts", countsOf(result), "3 matched, 3 changed, 0 failed")

		log, err := site.Audit.List(t.Context(), site.Admin, auditlog.Filter{Action: "link.updated"}, paging.Request{})
		servicetest.Check(t, err)
		apitest.Equal(t, "the entries of the audit log", len(log.Items), 6)
		records := func(code string) []any {
			l := linkNamed(t, site, code)
			history, err := site.Links.History(t.Context(), site.Admin, l, paging.Request{})
			servicetest.Check(t, err)
			all := []any{audit.StateOf(l), l.Version, history.Items[0].Changes, history.Items[0].Actor}
			for _, entry := range log.Items {
				if entry.Subject == code {
					all = append(all, entry.Changes, entry.Owner, entry.FormerOwner)
				}
			}
			return all
		}
		for i := range starts {
			apitest.Equal(t, "the records", records(fmt.Sprint("bulk", i)), records(fmt.Sprint("single", i)))
		}
		apitest.Equal(t, "the password is hashed once",
			linkNamed(t, site, "bulk0").Opts().PasswordHash, linkNamed(t, site, "bulk2").Opts().PasswordHash)
		tags, err := site.Tags.List(t.Context(), site.Admin, "sales", paging.Request{})
		servicetest.Check(t, err)
		apitest.Equal(t, "the team's tags", fmt.Sprint(tags.Items), "[{b 6} {c 6}]")
	})
}

func TestBulkReportsEachBadLinkAndChangesTheOthers(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		team := site.AddTeam("sales")
		ana := site.Join(site.AddMember("ana"), team, auth.TeamEditor)
		ben := site.AddMember("ben")
		site.AddLink(ana, "held", links.Fields{ExternalID: new("1"), Owner: &team.Name})
		site.AddLink(ana, "taken", links.Fields{ExternalID: new("1")})
		site.AddLink(ana, "plain", links.Fields{})
		site.AddLink(site.Admin, "locked", links.Fields{Owner: new("ana"), Locked: new(true)})
		site.AddLink(ben, "hidden", links.Fields{ExternalID: new("2")})
		site.AddLink(ana, "twin", links.Fields{ExternalID: new("2")})

		move := links.BulkRequest{Set: links.Fields{Owner: &team.Name}}
		move.Selection = selectCodes("hidden", "absent", "taken", "locked", "plain", "held")
		result := bulkAfterDryRun(t, site, ana, move)
		apitest.Equal(t, "the counts", countsOf(result), "4 matched, 1 changed, 4 failed")
		apitest.Contains(t, "the errors", fmt.Sprint(result.Errors),
			"hidden} "+link.ErrNotFound.Error(), "absent} "+link.ErrNotFound.Error(),
			"taken} externalId", "locked} an admin has locked")

		// Of two links with one external ID, only the first can move.
		move.Selection = selectCodes("hidden", "twin")
		result = bulkAfterDryRun(t, site, site.Admin, move)
		apitest.Equal(t, "the counts for an admin", countsOf(result), "2 matched, 1 changed, 1 failed")

		site.Links.StopBulk()
		_, err := site.Links.Bulk(t.Context(), site.Admin, move)
		servicetest.WantError(t, err, errs.KindUnavailable, "stopping")
	})
}

func TestBulkNeitherOverwritesAConcurrentEditNorStopsAtALockedRow(t *testing.T) {
	t.Parallel()
	url := servers.Postgres(t)
	site := servicetest.On(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: url}))
	for _, code := range []string{"edited", "left", "locked", "plain"} {
		site.AddLink(site.Admin, code, links.Fields{Tags: &[]string{"old"}})
	}
	person := dbtest.Hold(t, url, `SELECT FROM links WHERE key = 'locked' FOR UPDATE`)
	defer person.Release()
	// Another node holds the feed's lock, and commits its edits after the bulk change has read the links.
	otherNode := dbtest.Hold(t, url, `
		SELECT FROM feed_state FOR UPDATE;
		UPDATE links SET title = 'Concurrent', version = 2 WHERE key = 'edited';
		UPDATE links SET tags = '', version = 2 WHERE key = 'left';
		DELETE FROM link_tags WHERE link_id = (SELECT id FROM links WHERE key = 'left')`)

	results := make(chan string)
	go func() {
		request := links.BulkRequest{Selection: selectTag("old"), AddTags: []string{"new"}}
		result, err := site.Links.Bulk(t.Context(), site.Admin, request)
		results <- fmt.Sprint(countsOf(result), result.Errors, err)
	}()
	otherNode.AwaitWaiter()
	otherNode.Commit()

	apitest.Contains(t, "the result", <-results, "3 matched, 2 changed, 1 failed", "locked} a row that", "<nil>")
	edited := linkNamed(t, site, "edited")
	apitest.Equal(t, "the edited link", fmt.Sprint(edited.Title, edited.Tags, edited.Version), "Concurrent[old new] 3")
	apitest.Equal(t, "the tags of the link that has left the filter", len(linkNamed(t, site, "left").Tags), 0)
}
