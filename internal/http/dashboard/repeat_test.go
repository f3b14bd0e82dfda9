package dashboard

import (
	"maps"
	"net/http"
	"os"
	"regexp"
	"sync"
	"testing"

	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/oidctest"
	"atajo/internal/testutil/servicetest"
)

// formCase is one form to submit. Each case builds on those before it.
type formCase struct {
	path    string // The page that has the form.
	row     string // A text in the form's row, if it is in a list.
	button  string
	entered inputs
	result  string // A text on the page that the form leads to.
}

func formCases(resetURL, endpoint, maker string) []formCase {
	const file = "code,url\nimported," + target + "\n"
	return []formCase{
		{"/", "", "Shorten", inputs{"url": target}, "it belongs to no account"},
		{resetURL, "", "Save and sign in", inputs{"password": userPassword}, "Welcome"},
		{"/-/", "", "Shorten", inputs{"url": target, "tags": "spring"}, target},
		{"/-/", "", "Shorten", inputs{"url": "https://" + otherDomain, "alias": "sale"}, "go.example/sale"},
		{"/-/links/sale/edit", "", "Save", inputs{"title": "Sale", "password": "secret"}, "Saved go.example/sale."},
		{"/-/links/sale", "", "Disable", nil, "Disabled go.example/sale"},
		{"/-/links/sale", "", "Enable", nil, "Enabled go.example/sale"},
		{"/-/links/sale/history", "", "Revert to version 3", nil, "Reverted go.example/sale to version 3."},
		{"/-/links/sale/share", "", "Make the address", nil, "The address of your new share"},
		{"/-/shares/1/revoke", "", "Revoke the share", nil, "Revoked the share of go.example/sale."},
		{"/-/overview/share?tag=spring", "", "Make the address", nil, "The address of your new share"},
		{"/-/links/sale/erase", "", "Erase the clicks", nil, "Erased the clicks of go.example/sale."},
		{"/-/bulk?all=on&action=tag", "", "Add the tags", inputs{"addTags": "a, b"}, "Tagged 4 links."},
		{"/-/tags/rename?tag=a", "", "Rename the tag", inputs{"name": "c"}, "Renamed “a” to “c” on 4 links."},
		{"/-/tags/merge?tag=b&name=c", "", "Merge the tags", nil, "Merged “b” into “c” on 4 links."},
		{"/-/tags/delete?tag=c", "", "Delete the tag", nil, "Took “c” off 4 links."},
		{"/-/domains", "", "Add the domain", inputs{"name": "unused.example"}, "Added unused.example"},
		{"/-/domains/" + otherDomain + "/add", "", "Add the domain", nil, "Added " + otherDomain},
		{"/-/domains/" + otherDomain, "", "Save", inputs{"rootUrl": otherTarget}, "Saved"},
		{"/-/domains/" + otherDomain, "", "Try again now", nil, "Ordering a certificate for " + otherDomain},
		{"/-/domains/" + otherDomain + "/delete", "", "Delete the domain", nil, "Deleted " + otherDomain},
		{"/-/teams", "", "Make the team", inputs{"name": "sales"}, "Made the team sales"},
		{"/-/links/sale/move", "", "Move the link", inputs{"owner": "sales"}, "Moved go.example/sale to sales."},
		{"/-/reports", "", "Lock the link", nil, "Locked go.example/reported. Report 1 is resolved."},
		{"/-/reports?status=resolved", "", "Reopen", nil, "Report 1 is open."},
		{"/-/reports/1/act?action=blockUrl", "", "Block and resolve", nil, "Blocked example.com/reported."},
		{"/-/links/reported/delete", "", "Delete the link", nil, "Deleted go.example/reported"},
		{"/-/links/sale/delete", "", "Delete the link", nil, "Deleted go.example/sale"},
		{"/-/keys", "", "Make the key", inputs{"name": "Reports"}, "Your new key"},
		{"/-/keys/1/revoke", "", "Revoke the key", nil, "Revoked the key “Reports”"},
		{"/-/webhooks", "", "Add the webhook", inputs{"url": endpoint}, "It is shown only now"},
		{"/-/webhooks/1", "", "Save", inputs{"url": endpoint + "/new"}, "Saved the webhook"},
		{"/-/webhooks/1", "", "Send a test", nil, "The test was delivered"},
		{"/-/webhooks/1", "", "Pause", nil, "Paused the webhook"},
		{"/-/webhooks/1/delete", "", "Delete the webhook", nil, "Deleted the webhook"},
		{"/-/users", "", "Add the user", inputs{"name": "ana"}, "Send this link to ana"},
		{"/-/users/ana/reset", "", "Reset the password", nil, "Send this link to ana"},
		{"/-/teams/sales", "", "Add the member", inputs{"user": "ana"}, "Added ana to sales"},
		{"/-/teams/sales", "ana", "Make a viewer", nil, "ana is now a viewer"},
		{"/-/teams/sales/members/ana/remove", "", "Remove the member", nil, "Removed ana from sales"},
		{"/-/teams/sales/transfer", "", "Transfer the links", inputs{"transferTo": "ana"}, "now belong to ana"},
		{"/-/teams/sales/rename", "", "Rename the team", inputs{"name": "shop"}, "Renamed sales to shop"},
		{"/-/teams/shop/delete", "", "Delete the team", nil, "Deleted the team shop"},
		{"/-/users/ana/promote", "", "Make them an admin", nil, "ana is"},
		{"/-/users", "ana", "Make a member", nil, "ana is"},
		{"/-/users/ana/suspend", "", "Suspend the user", nil, "Suspended ana"},
		{"/-/users", "ana", "End the suspension", nil, "Ended the suspension"},
		{"/-/users/ana/deactivate", "", "Deactivate the user", nil, "Deactivated ana"},
		{"/-/users/ana/reactivate", "", "Reactivate the user", nil, "Reactivated ana"},
		{"/-/users/ana/transfer", "", "Transfer the links", inputs{"transferTo": "admin"}, "now belong to admin"},
		{"/-/users/ana/delete", "", "Delete the user", nil, "Deleted ana"},
		{"/-/makers/" + maker + "/stop", "", "Stop the maker", inputs{"days": "7"}, "Locked 1 link."},
		{"/-/makers/" + maker + "/allow", "", "Allow the maker", inputs{"unlock": "on"}, "Unlocked 1 link."},
		{"/-/suggest", "", "Turn them on", nil, "Suggestions are on"},
		{"/-/blocked-hosts", "", "Block it…", inputs{"host": "spam.example"}, "Block spam.example?"},
		{"/-/blocked-hosts/spam.example/add", "", "Block the host", nil, "Blocked spam.example"},
		{"/-/blocked-hosts", "spam.example", "Unblock", nil, "Unblocked spam.example"},
		{"/-/blocked-urls", "", "Block it…", inputs{"host": "forms.example/d"}, "Block forms.example/d?"},
		{"/-/blocked-urls/add?url=https://forms.example/d", "", "Block the URL", nil, "Blocked forms.example/d"},
		{"/-/blocked-urls", "forms.example", "Unblock", nil, "Unblocked forms.example/d"},
		{"/-/blocklists", "", "Load the list", inputs{"name": "feed", "file": "spam.example\n"}, "Loaded 1 entry"},
		{"/-/blocklists/feed/delete", "", "Remove the list", nil, "Removed the blocklist feed"},
		{"/-/transfer", "", "Import", inputs{"file": file}, "Added1"},
		{"/-/password", "", "Link my account", inputs{"confirmation": userPassword}, "Go to the provider"},
		{"/-/password", "", "Change it", inputs{"current": userPassword, "password": nextPassword}, "is changed"},
		{"/-/", "", "Sign out", nil, "You are signed out"},
		{"/-/sign-in", "", "Sign in", inputs{"name": "admin", "password": nextPassword}, "go.example/imported"},
	}
}

// request returns the POST that submits a form.
func (b browser) request(f filledForm) *http.Request {
	b.site.t.Helper()
	if f.values.Has("file") {
		return b.newUpload(f.action, f.values)
	}
	return b.newPost(f.action, f.values)
}

func TestEveryFormThatIsSubmittedTwiceActsOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		provider := oidctest.Start(t)
		newNode := func() *site { return newSignOnSiteOn(t, db, provider, allowAnonymous).site }
		nodes := []*site{newNode(), newNode()}
		s := accessSite{site: nodes[0]}
		b := s.newBrowser()
		submitted := map[string]bool{}
		_, err := s.Domains.Edit(t.Context(), s.Admin, "", domains.Fields{Suggest: new(true)})
		servicetest.Check(t, err)

		for _, c := range formCases(s.resetURL("admin"), s.StartEndpoint(), s.AddMaker()) {
			if c.path == "/-/reports" {
				s.AddReport(s.AddLink(s.Admin, "reported", links.Fields{}).Code)
			}
			if c.button == "Try again now" {
				servicetest.FailCertificate(t, db, otherDomain, "no such name")
			}
			page := b.open(c.path).expect(200)
			if c.row != "" {
				page = page.row(c.row)
			}
			form := page.fill(c.button, c.entered)
			_, pattern := s.dashboard.mux.Handler(b.request(form))
			submitted[pattern] = true

			// A browser drops the response to the first click, with its cookies. Here that click reaches another
			// node, at the same time as the second.
			cookiesBefore := maps.Clone(b.cookies)
			submitUnseen := func() response {
				unseen := nodes[1].newBrowser()
				unseen.cookies = maps.Clone(cookiesBefore)
				return unseen.do(unseen.request(form))
			}
			var (
				first response
				group sync.WaitGroup
			)
			group.Go(func() { first = submitUnseen() })
			second := b.do(b.request(form))
			group.Wait()
			second.followRedirects().expect(200).expectText(c.result)

			afterDoubleClick := s.snapshot()
			for _, other := range []response{first, submitUnseen()} {
				equal(t, "the outcome of "+c.button, outcome(other), outcome(second))
			}
			equal(t, "the installation after "+c.button+" was sent again", s.snapshot(), afterDoubleClick)
		}

		equal(t, "the number of links", len(s.codes()), 4)
		equal(t, "the number of routes that were submitted", len(submitted), countFormRoutes(t))
	})
}

// outcome returns what the user gets from a response, including any new secret. Only the sign-in form starts a session
// each time, which does no harm.
func outcome(r response) []any {
	cookies := r.header.Values("Set-Cookie")
	if r.url.Path == signInPath {
		cookies = nil
	}
	return []any{r.status, r.header.Get("Location"), cookies, r.body}
}

// countFormRoutes returns the number of POST routes in routes.go.
func countFormRoutes(t *testing.T) int {
	t.Helper()
	source, err := os.ReadFile("routes.go")
	servicetest.Check(t, err)
	return len(regexp.MustCompile(`d\.(formRoute|publicFormRoute|confirmedRoute)\(|"POST `).FindAll(source, -1))
}

func TestFormIsNoRepeatIfItsInputsOrItsPageAreNew(t *testing.T) {
	s := newSite(t)
	b := s.browserOf(s.Admin)
	home := b.open("/-/")
	home.submit("Shorten", inputs{"url": target}).expect(200)
	home.submit("Shorten", inputs{"url": otherTarget}).expect(200)
	b.open("/-/").submit("Shorten", inputs{"url": target}).expect(200)
	equal(t, "the number of links", len(s.codes()), 3)
}

func TestRejectedFormWorksOnceItsObstacleIsGone(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	b := s.browserOf(s.Admin)
	home := b.open("/-/")
	home.submit("Shorten", inputs{"url": target, "alias": "sale"}).expect(409)
	b.open("/-/links/sale/delete").submit("Delete the link", nil).expect(200)
	home.submit("Shorten", inputs{"url": target, "alias": "sale"}).expect(200)
	equal(t, "the target", s.link("sale").URL, target)
}
