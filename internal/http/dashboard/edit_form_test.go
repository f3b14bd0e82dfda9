package dashboard

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// openTwoTabs creates the link "sale", and returns two copies of its edit form.
func openTwoTabs(t *testing.T, fields links.Fields) (s *site, first, second response) {
	t.Helper()
	s = newSite(t)
	s.AddLink(s.Admin, "sale", fields)
	b := s.browserOf(s.Admin)
	return s, b.open("/-/links/sale/edit"), b.open("/-/links/sale/edit")
}

func languageRule(language, url string) link.Rule {
	return link.Rule{If: link.Conditions{Language: []string{language}}, URL: url}
}

func TestSecondTabIsToldAndGetsTheRulesOfBoth(t *testing.T) {
	rules := []link.Rule{languageRule("es", target), languageRule("it", target)}
	s, first, second := openTwoTabs(t, links.Fields{OptionFields: links.OptionFields{Rules: &rules}})
	first.submit("Save", inputs{"rules[2].if.language": "de", "rules[2].url": otherTarget, "tags": "first"}).expect(200)
	afterFirst := s.link("sale")

	page := second.submit("Save", inputs{
		"rules[0].if.language": "", "rules[0].url": "",
		"rules[2].if.language": "fr", "rules[2].url": thirdTarget, "title": "Second",
	}).expect(409).expectText("Not saved", "changed elsewhere", "The rules")
	equal(t, "the link after the conflict", s.link("sale"), afterFirst)

	page.submit("Save", nil).expectPath("/-/links/sale")
	saved := s.link("sale")
	equal(t, "the rules", saved.Opts().Rules,
		[]link.Rule{rules[1], languageRule("de", otherTarget), languageRule("fr", thirdTarget)})
	equal(t, "the title and the tags", []any{saved.Title, saved.Tags}, []any{"Second", []string{"first"}})
}

func TestEveryFieldOfAnEditReportsAConflict(t *testing.T) {
	for name, values := range map[string][2]string{
		"url":        {otherTarget, thirdTarget},
		"title":      {"First", "Second"},
		"tags":       {"first", "second"},
		"expiresAt":  {"2098-01-01T10:00", "2099-01-01T10:00"},
		"startsAt":   {"2020-01-01T10:00", "2021-01-01T10:00"},
		"maxClicks":  {"11", "22"},
		"expiredUrl": {otherTarget, thirdTarget},
		"utm_source": {"first", "second"},
	} {
		_, first, second := openTwoTabs(t, links.Fields{})
		first.submit("Save", inputs{name: values[0]}).expect(200)
		page := second.submit("Save", inputs{name: values[1]}).expect(409)
		contains(t, "the conflict in "+name, page.text(".conflicts"), values[0])
		page = page.submit("Save", nil).expect(200)
		equal(t, name+" after saving again", page.follow("Edit").value(name), values[1])
	}
}

func TestPasswordThatWasSetElsewhereIsNotReplacedUnseen(t *testing.T) {
	s, first, second := openTwoTabs(t, links.Fields{OptionFields: links.OptionFields{Password: new("original")}})
	first.submit("Save", inputs{"password": "first"}).expect(200)
	page := second.submit("Save", inputs{"removePassword": "on"}).expect(409).expectText("The password")
	equal(t, "the first tab's password", auth.PasswordMatches(s.link("sale").Opts().PasswordHash, "first"), true)
	page.submit("Save", nil).expect(200)
	equal(t, "the password after saving again", s.link("sale").Opts().PasswordHash, "")
}

func TestEditsOfDifferentFieldsAreBothKeptAndTheSecondIsTold(t *testing.T) {
	s, first, second := openTwoTabs(t, links.Fields{})
	first.submit("Save", inputs{"title": "Spring", "maxClicks": "5"}).expect(200)
	second.submit("Save", inputs{"url": otherTarget, "maxClicks": "5"}).expect(200).
		expectText("changed elsewhere, and those changes are kept: title.")
	equal(t, "the link", fieldsOf(s.link("sale")), editableFields{URL: otherTarget, Title: "Spring", MaxClicks: 5})
}

func TestEditReturnsToThePlaceInTheListAfterAConflict(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	form := s.browserOf(s.Admin).open("/-/links/sale/edit?back=%2F-%2F%3Fq%3Dsale")
	s.editLink("sale", links.Fields{Title: new("First")})
	page := form.submit("Save", inputs{"title": "Second"}).expect(409).submit("Save", nil).expectPath("/-/")
	contains(t, "the address", page.url.RawQuery, "q=sale")
}

func TestNewPasswordBesideRemovingItIsRejected(t *testing.T) {
	s, form, _ := openTwoTabs(t, links.Fields{OptionFields: links.OptionFields{Password: new("original")}})
	before := s.link("sale")
	form.submit("Save", inputs{"password": "new", "removePassword": "on"}).
		expectInputError(422, "password", "Remove the password")
	equal(t, "the link", s.link("sale"), before)
}

func TestMemberIsNotShownTheFormOfALockedLink(t *testing.T) {
	s := newSite(t)
	ana := s.AddMember("ana")
	s.AddLink(ana, "sale", links.Fields{})
	s.editLink("sale", links.Fields{Locked: new(true)})
	s.browserOf(ana).open("/-/links/sale/edit").expect(403).expectText("An admin has locked this link")
}

func TestDomainFormOverwritesNoChangeUnseen(t *testing.T) {
	s := newSite(t)
	s.addOtherDomain()
	b := s.browserOf(s.Admin)
	const path = "/-/domains/" + otherDomain
	tabs := []response{b.open(path), b.open(path), b.open(path)}
	tabs[0].submit("Save", inputs{"rootUrl": target}).expect(200)
	tabs[1].submit("Save", inputs{"notFoundUrl": otherTarget}).expect(200).expectText("changed elsewhere")
	page := tabs[2].submit("Save", inputs{"rootUrl": thirdTarget}).expect(409).expectText("now “" + target + "”")
	equal(t, "the root after the conflict", b.open(path).value("rootUrl"), target)

	page.submit("Save", nil).expect(200)
	saved := b.open(path)
	equal(t, "the root", saved.value("rootUrl"), thirdTarget)
	equal(t, "the address for unknown codes", saved.value("notFoundUrl"), otherTarget)
}

func TestEditOfALinkThatWasDeletedMeanwhileShowsWhatWasTyped(t *testing.T) {
	s, form, _ := openTwoTabs(t, links.Fields{Tags: &[]string{"unchanged"}})
	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "sale"}))
	page := form.submit("Save", inputs{"title": "Spring", "url": otherTarget}).expect(404).expectText("deleted")
	equal(t, "the input", page.texts(".conflicts li"), []string{"title: Spring", "url: " + otherTarget})
}
