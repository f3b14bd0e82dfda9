package page

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

// markup is text that would add an element, or end an attribute, if a template did not escape it.
const markup = `"><b>bold</b>`

func parse(t *testing.T, html string) *goquery.Document {
	t.Helper()
	document, err := goquery.NewDocumentFromReader(strings.NewReader(html))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func TestSentenceAddsACapitalAndAFullStop(t *testing.T) {
	for message, want := range map[string]string{
		"":                        "",
		"the alias is taken":      "The alias is taken.",
		"él no existe":            "Él no existe.",
		"Already a sentence.":     "Already a sentence.",
		"did you mean sale?":      "Did you mean sale?",
		"spam.example is blocked": "spam.example is blocked.",
		"url: is required":        "url: is required.",
		"docs/setup is taken":     "docs/setup is taken.",
		`"ana" is suspended`:      `"ana" is suspended.`,
	} {
		if got := Sentence(message); got != want {
			t.Errorf("Sentence(%q) = %q, want %q", message, got, want)
		}
	}
}

func TestVisitorPagesEscapeTheirDataAndSatisfyTheirPolicy(t *testing.T) {
	v := NewVisitorPages()
	for name, html := range map[string]string{
		"notice":         v.Notice(markup, markup),
		"password":       v.Password(Form{ID: markup, Referrer: markup, Error: markup}),
		"preview":        v.Preview(Preview{Path: markup, Targets: []string{markup}}),
		"hidden preview": v.Preview(Preview{HiddenReason: markup}),
	} {
		document := parse(t, html)
		if !strings.Contains(document.Find("main").Text(), markup) || document.Find("b").Length() > 0 {
			t.Errorf("%s does not show markup as text: %s", name, html)
		}
		if document.Find("[src], link, script").Length() > 0 {
			t.Errorf("%s loads another resource: %s", name, html)
		}
		hash := sha256.Sum256([]byte(document.Find("style").Text()))
		directive := "style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
		if !strings.Contains(v.SecurityPolicy, directive) {
			t.Errorf("the policy %q does not allow the style of %s", v.SecurityPolicy, name)
		}
	}
	if strings.Contains(v.SecurityPolicy, "form-action") {
		t.Errorf("the policy %q would block the redirect after the password form", v.SecurityPolicy)
	}
}

func TestPasswordPageCarriesItsFormAndMarksAnError(t *testing.T) {
	v := NewVisitorPages()
	for message, want := range map[string]string{"": "", "the password is wrong": "The password is wrong."} {
		document := parse(t, v.Password(Form{ID: "form-1", Referrer: "news.example", Error: message}))
		id := document.Find("[name=form]").AttrOr("value", "")
		referrer := document.Find("[name=referrer]").AttrOr("value", "")
		if id != "form-1" || referrer != "news.example" {
			t.Errorf("the form has the ID %q and the referrer %q", id, referrer)
		}
		shown := document.Find("[role=alert]").Text()
		isInvalid := document.Find("#password").Is("[aria-invalid]")
		if shown != want || isInvalid != (want != "") {
			t.Errorf("got the error %q with aria-invalid %t, want %q", shown, isInvalid, want)
		}
	}
}

func TestPreviewShowsItsTargetsOrWhyTheyAreHidden(t *testing.T) {
	const a, b = "https://a.example/", "https://b.example/"
	v := NewVisitorPages()
	for _, test := range []struct {
		preview Preview
		want    []string
	}{
		{Preview{Targets: []string{a}}, []string{a}},
		{Preview{Targets: []string{a, b}}, []string{"That depends on the visitor. It is one of these:", a, b}},
		{Preview{Targets: []string{a}, HiddenReason: "It is private."}, []string{"It is private."}},
	} {
		test.preview.Path = "/sale"
		document := parse(t, v.Preview(test.preview))
		got := document.Find("p").Map(func(_ int, p *goquery.Selection) string { return p.Text() })
		if !slices.Equal(got, test.want) {
			t.Errorf("%+v shows %q, want %q", test.preview, got, test.want)
		}
		if href := document.Find("a").AttrOr("href", ""); href != "/sale" {
			t.Errorf("%+v continues to %q", test.preview, href)
		}
	}
}
