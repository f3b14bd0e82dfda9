package dashboard

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/service/authz"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// pageCase says what one page offers to an admin and to a member.
type pageCase struct {
	template string
	// path is the page to open. In it, USER stands for the user's name, and so for the alias of their own link.
	path string
	// button and entered are set if the page is the response to a form on that page.
	button  string
	entered inputs

	// selector matches what is offered. admin and member list the texts of the matches, separated by "|".
	selector string
	admin    string
	member   string
}

const (
	// controls selects the links and buttons of a page, but for its menus.
	controls = "main a, main button"
	// forbidden is what controls selects on the error page.
	forbidden = "Go to your links"
)

func pageCases(resetURL string) []pageCase {
	const (
		tabs      = ".tabs a"
		adminTabs = "API keys|Webhooks|Shares|Password|Teams|Users|Domains|Missed codes|Blocks|Anonymous makers|" +
			"Reports|Audit log|Import and export"
		blockTools = "Hosts|URLs|Blocklists|Search|"
		memberTabs = "API keys|Webhooks|Shares|Password|Import and export"
	)
	return []pageCase{
		{
			template: "links", path: "/-/?q=USER", selector: ".links .menu a, .links .menu button",
			admin:  "Edit|Save the QR code|Move…|Disable|Delete…",
			member: "Edit|Save the QR code|Disable|Delete…",
		},
		{
			template: "links", path: "/-/", selector: ".links .short bdi",
			admin:  "locked|ana|admin",
			member: "locked|ana",
		},
		{
			template: "live_rows", path: "/-/?rows=1", selector: ".links li",
			admin:  "This link has been deleted.",
			member: "This link has been deleted.",
		},
		{
			template: "link", path: "/-/links/USER", selector: ".summary .actions a, .summary .actions button",
			admin:  "Copy|History|Edit|Disable|Move…|Delete…",
			member: "Copy|History|Edit|Disable|Delete…",
		},
		{
			template: "link", path: "/-/links/locked", selector: ".summary .actions a, .summary .actions button",
			admin:  "Copy|History|Edit|Move…|Delete…",
			member: "Copy|History",
		},
		{
			template: "history", path: "/-/links/locked/history", selector: controls,
			admin:  "The link|Revert to version 1",
			member: "The link",
		},
		{
			template: "edit", path: "/-/links/USER/edit", selector: ".checks label",
			admin:  "Forward the query|Forward the path|Disabled|Locked",
			member: "Forward the query|Forward the path|Disabled",
		},
		{
			template: "confirm", path: "/-/links/USER", button: "Delete…", selector: controls,
			admin:  "Delete the link|Cancel",
			member: "Delete the link|Cancel",
		},
		{
			template: "confirm", path: "/-/links/USER/erase", selector: controls,
			admin:  "Erase the clicks|Cancel",
			member: "Erase the clicks|Cancel",
		},
		{
			template: "move", path: "/-/links/USER/move", selector: controls,
			admin:  "Move the link|Cancel",
			member: "Cancel",
		},
		{
			template: "links", path: "/-/", selector: "#selection option:not(:first-child)",
			admin:  "Add tags|Remove tags|Move|Disable|Enable|Set the expiry|Export|Delete",
			member: "Add tags|Remove tags|Disable|Enable|Set the expiry|Export|Delete",
		},
		{template: "tags", path: "/-/tags", selector: controls, admin: "Links", member: "Links"},
		{template: "teams", path: "/-/teams", selector: controls, admin: "Make the team|sales|Links", member: ""},
		{
			template: "team", path: "/-/teams/sales", selector: controls,
			admin:  "Teams|Links|Overview|Keys|Audit log|Add the member|Transfer the links…|Rename…|Delete…",
			member: "Back to the teams",
		},
		{
			template: "team_rename", path: "/-/teams/sales/rename", selector: controls,
			admin:  "Rename the team|Cancel",
			member: forbidden,
		},
		{
			template: "overview", path: "/-/overview", selector: "h1 + .hint",
			admin:  "Everybody’s links.",
			member: "All your links.",
		},
		{
			template: "clicks", path: "/-/links/USER/clicks", selector: ".report-range .menu a",
			admin:  "CSV|JSON Lines|Parquet",
			member: "CSV|JSON Lines|Parquet",
		},
		{
			template: "clicks", path: "/-/overview/clicks", selector: "#filter option:nth-last-child(-n + 2)",
			admin:  "Domain|Owner",
			member: "Tag|Domain",
		},
		{template: "keys", path: "/-/keys", selector: tabs, admin: adminTabs, member: memberTabs},
		{
			template: "keys", path: "/-/keys", selector: "#scope option",
			admin:  "Only create links|Only read|Create, read and change|Do everything, for every user",
			member: "Only create links|Only read|Create, read and change",
		},
		{
			template: "share_new", path: "/-/links/USER/share", selector: controls,
			admin: "Make the address|Cancel", member: "Make the address|Cancel",
		},
		{
			template: "shares", path: "/-/links/USER/share", button: "Make the address", selector: controls,
			admin: "Show only yours|Copy|go.example/admin|Revoke…", member: "Copy|go.example/ana|Revoke…",
		},
		{
			template: "webhooks", path: "/-/webhooks", selector: ".actions > *",
			admin: "Add the webhook", member: "Add the webhook",
		},
		{
			template: "webhook", path: "/-/webhooks", button: "Add the webhook", entered: inputs{"url": target},
			selector: ".fresh button, .actions > button",
			admin:    "Copy|Save|Send a test|Pause|Delete…",
			member:   "Copy|Save|Send a test|Pause|Delete…",
		},
		{template: "password", path: "/-/password", selector: controls, admin: "Change it", member: "Change it"},
		{template: "transfer", path: "/-/transfer", selector: tabs, admin: adminTabs, member: memberTabs},
		{
			template: "transfer", path: "/-/transfer", selector: controls,
			admin:  "Import|Try it without changes|JSON Lines|CSV",
			member: "Import|Try it without changes|JSON Lines|CSV",
		},
		{
			template: "users", path: "/-/users", selector: ".entries li:last-child :not(.menu) > button, .narrow a",
			admin:  "Reset the password…|Transfer their links…|Make an admin…|Suspend…|Deactivate…|Delete…",
			member: forbidden,
		},
		{
			template: "users", path: "/-/users", button: "Add the user", entered: inputs{"name": "cat"},
			selector: ".fresh button, .narrow a",
			admin:    "Copy",
			member:   forbidden,
		},
		{
			template: "reset_password", path: "/-/users/ana/reset", selector: controls,
			admin:  "Reset the password|Cancel",
			member: forbidden,
		},
		{
			template: "confirm", path: "/-/users/ana/delete", selector: "main label, .actions > *, .narrow > a",
			admin:  "Who gets the links|Delete the user|Cancel",
			member: forbidden,
		},
		{
			template: "refusal", path: "/-/users/admin/deactivate", selector: controls,
			admin:  "Back to the users",
			member: forbidden,
		},
		{
			template: "domains", path: "/-/domains", selector: controls,
			admin:  "Add the domain|Edit|Edit",
			member: forbidden,
		},
		{
			template: "domain", path: "/-/domains/" + otherDomain, selector: controls,
			admin:  "Save|Cancel|Delete…",
			member: forbidden,
		},
		{
			template: "domain", path: "/-/domains/" + servicetest.Domain, selector: controls,
			admin:  "Save|Cancel",
			member: forbidden,
		},
		{
			template: "blocks", path: "/-/blocked-hosts", selector: controls,
			admin:  blockTools + "Block it…|Unblock|Show the links that are blocked",
			member: forbidden,
		},
		{
			template: "block_search", path: "/-/blocked-hosts?q=example", selector: controls,
			admin:  blockTools + "Show the list|Unblock",
			member: forbidden,
		},
		{
			template: "blocked_urls", path: "/-/blocked-urls", selector: controls,
			admin:  blockTools + "Block it…",
			member: forbidden,
		},
		{
			template: "blocklists", path: "/-/blocklists", selector: controls,
			admin:  blockTools + "Load the list|Open|Show the links that are blocked",
			member: forbidden,
		},
		{
			template: "blocklist", path: "/-/blocklists/feed", selector: controls,
			admin:  blockTools + "Replace it|Remove…|Show the links that are blocked",
			member: forbidden,
		},
		{
			template: "makers", path: "/-/makers", selector: ".empty h2, main .button",
			admin:  "There are no makers",
			member: forbidden,
		},
		{
			template: "abuse_reports", path: "/-/reports", selector: controls,
			admin:  "Open|Resolved|Dismissed|Unmatched",
			member: forbidden,
		},
		{
			template: "misses", path: "/-/misses", selector: ".empty h2, main .button",
			admin:  "Nothing is missed",
			member: forbidden,
		},
		{
			template: "suggest", path: "/-/suggest", selector: controls,
			admin:  "Turn them on|Go to your links",
			member: "Turn them on|Go to your links",
		},
		{template: "audit", path: "/-/audit", selector: controls, admin: "Filter", member: forbidden},
		{
			template: "public", path: "/-/shorten", selector: controls,
			admin:  "Shorten|Go to your links",
			member: "Shorten|Go to your links",
		},
		{
			template: "set_password", path: resetURL, selector: controls,
			admin:  "Save and sign in",
			member: "Save and sign in",
		},
		{template: "error", path: "/-/nothing", selector: "h1", admin: "Not Found", member: "Not Found"},
	}
}

func TestEachPageOffersAdminsAndMembersWhatTheyMayDo(t *testing.T) {
	s := newSite(t, allowAnonymous)
	s.AddMember("ben")
	ana := s.AddMember("ana")
	s.AddLink(s.Admin, "admin", links.Fields{})
	s.AddLink(ana, "ana", links.Fields{})
	s.AddLink(ana, "locked", links.Fields{})
	s.editLink("locked", links.Fields{Locked: new(true)})
	s.AddTeam("sales")
	s.addOtherDomain()
	s.addBlock("spam.example")
	s.addBlocklist("feed", "bad.example\n")
	_, err := s.Domains.Edit(t.Context(), s.Admin, "", domains.Fields{Suggest: new(true)})
	servicetest.Check(t, err)
	cases := pageCases(s.resetURL("ben"))

	for _, p := range []auth.Principal{s.Admin, ana} {
		b := s.browserOf(p)
		for _, c := range cases {
			want := c.member
			if p.Account.Role == auth.RoleAdmin {
				want = c.admin
			}
			page := b.get(strings.ReplaceAll(c.path, "USER", p.Account.Name))
			if want == forbidden {
				page.expect(403)
			} else if c.button != "" {
				page = page.submit(c.button, c.entered)
			}
			what := c.path + " for " + p.Account.Name
			equal(t, what, strings.Join(page.texts(c.selector), "|"), want)
			equal(t, "the menu of "+what, page.text(".sections a, .top button"), "Links Overview Settings Sign out")
		}
		// A user who is signed in is not shown the sign-in page.
		b.get("/-/sign-in").expectRedirect("/-/")
	}
	equal(t, "the sign-in page", s.newBrowser().get("/-/sign-in").texts(".top nav a, button"), []string{"Sign in"})

	covered := map[string]bool{"sign_in": true, "sign_on": true, "shared": true}
	for _, c := range cases {
		covered[c.template] = true
	}
	for name := range s.dashboard.templates {
		if !covered[name] {
			t.Errorf("pageCases has no case for templates/%s.html", name)
		}
	}
}

func TestEmptyListOffersAnImportToThoseWhoMayImport(t *testing.T) {
	s := newSite(t)
	viewer := s.browserOf(s.Join(s.AddMember("ana"), s.AddTeam("print"), auth.TeamViewer))
	equal(t, "for an admin", s.browserOf(s.Admin).get("/-/").text(".empty a"), "Import your links")
	equal(t, "for a member", viewer.get("/-/").text(".empty a"), "Import your links")
	equal(t, "for a viewer", strings.Contains(viewer.get("/-/?owner=print").expect(200).body, "Import your"), false)
}

// A misspelled action is no error in a template: it would silently hide a control from everybody.
func TestTemplatesNameOnlyActionsThatExist(t *testing.T) {
	admin := auth.NewPrincipal(auth.Account{ID: 1, Role: auth.RoleAdmin}, auth.ScopeAdmin)
	pages, err := fs.Glob(templateFiles, "templates/*.html")
	servicetest.Check(t, err)
	parts, err := fs.Glob(templateFiles, "templates/parts/*.html")
	servicetest.Check(t, err)

	canCall := regexp.MustCompile(`\.Can\s+"([^"]*)"`)
	calls := 0
	for _, file := range slices.Concat(pages, parts) {
		text, err := templateFiles.ReadFile(file)
		servicetest.Check(t, err)
		for _, match := range canCall.FindAllSubmatch(text, -1) {
			calls++
			if !authz.Can(admin, authz.Action(match[1])) {
				t.Errorf("%s asks for the unknown action %q", file, match[1])
			}
		}
	}
	if calls == 0 {
		t.Error("the pattern matches no call of .Can")
	}
}

func TestInputRejectsAnInvalidOption(t *testing.T) {
	for _, options := range [][]any{{"hnit", "A typo."}, {"required", "yes"}, {"hint"}} {
		if _, err := newForm().Input("name", "Name", options...); err == nil {
			t.Errorf("the options %v were accepted", options)
		}
	}
}

func TestAssetsAreCachedOnlyUnderTheirCurrentVersion(t *testing.T) {
	b := newSite(t).newBrowser()
	page := b.get("/-/sign-in")
	for contentType, address := range map[string]string{
		"text/css":        page.dom.Find("[rel=stylesheet]").AttrOr("href", ""),
		"text/javascript": page.dom.Find("script").AttrOr("src", ""),
		"image/svg+xml":   page.dom.Find("[rel=icon]").AttrOr("href", ""),
	} {
		current := b.get(address).expect(200)
		contains(t, "the type of "+address, current.header.Get("Content-Type"), contentType)
		contains(t, "the caching of "+address, current.header.Get("Cache-Control"), "immutable")
		equal(t, "the caching of another version", b.get(address+"0").header.Get("Cache-Control"), "no-store")
	}
	b.get("/-/assets/other.css").expect(404)
}
