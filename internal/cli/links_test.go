package cli

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/testutil/servicetest"
)

// linkJSON holds those fields of a link's JSON that the tests read.
type linkJSON struct {
	Code      string
	ShortURL  string
	URL       string
	Status    string
	ExpiresAt time.Time
}

type linkListJSON struct{ Items []linkJSON }

// wantLinkFields expects the JSON of a link to have the given fields, among others.
func (n node) wantLinkFields(code string, want jsonObject) {
	n.t.Helper()
	got := decodeJSON[jsonObject](n.run("links", "show", code, "--json"))
	for name, wantValue := range want {
		value, ok := got[name]
		if !ok {
			n.t.Errorf("the link has no field %s", name)
		}
		wantEqual(n.t, name, value, wantValue)
	}
}

func TestShortenUsesTheSettingsThatTheServerSaved(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	code, _ := strings.CutPrefix(n.run("shorten", "shop.example/sale").wantSuccess(), "https://sho.example/")
	wantEqual(t, "the length of the code "+code, len(code), 9)

	reused := decodeJSON[linkJSON](n.run("shorten", target, "--reuse", "--json"))
	wantEqual(t, "the reused link's code", reused.Code, code)
	wantEqual(t, "the reused link's target", reused.URL, target)
}

func TestEveryLinkFlagIsSetShownAndCleared(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	before := time.Now().Truncate(time.Second)
	l := decodeJSON[linkJSON](n.run("shorten", target, "--json",
		"--alias", "docs/Café",
		"--owner", "ana",
		"--title", "Sale",
		"--tags", "a,b",
		"--expires", "7d",
		"--starts", "2020-01-01T00:00:00Z",
		"--max-clicks", "5",
		"--expired-url", thirdTarget,
		"--password", "secret",
		"--forward-query",
		"--forward-path",
		"--redirect-status", "308",
		"--confirm",
		"--rules", `[{"if": {"country": ["DE"]}, "url": "`+otherTarget+`"}]`,
		"--split", `[{"url": "`+thirdTarget+`", "weight": 7}]`,
	))
	weekEarlier := l.ExpiresAt.Add(-7 * 24 * time.Hour)
	if weekEarlier.Before(before) || weekEarlier.After(time.Now()) {
		t.Errorf("7d from %v became %v", before, l.ExpiresAt)
	}
	n.run("links", "show", l.ShortURL).wantOutput(
		"Title Sale", "Tags a, b", "Owner ana", "Starts 20", "Click limit 5", "When expired "+thirdTarget,
		"Forward path yes", "Redirect 308",
		"Password yes", "Confirm yes", "Forward query yes", "Rule [DE] to "+otherTarget, "Split 7 to "+thirdTarget)

	n.run("links", "edit", l.Code, "--url", "other.example/page",
		"--tags", "", "--expires", "never", "--starts", "", "--max-clicks", "none", "--expired-url", "",
		"--no-forward-path", "--redirect-status", "302",
		"--password", "", "--no-forward-query", "--no-confirm", "--rules", "", "--split", "[]",
	).wantSuccess()
	n.wantLinkFields(l.Code, jsonObject{
		"url":            otherTarget,
		"title":          "Sale",
		"tags":           []any{},
		"expiresAt":      nil,
		"startsAt":       nil,
		"maxClicks":      nil,
		"expiredUrl":     nil,
		"hasPassword":    false,
		"forwardQuery":   false,
		"forwardPath":    false,
		"redirectStatus": 302.0,
		"confirm":        false,
		"rules":          []any{},
		"split":          []any{},
	})
}

func TestLinkShowsItsBotsAndItsFirstAndLastClickByAPerson(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "sale").wantSuccess()
	n.wantLinkFields("sale", jsonObject{"botClicks": 0.0, "firstClickedAt": nil, "lastClickedAt": nil})

	first := time.Date(2026, 3, 1, 9, 30, 12, 0, time.UTC)
	last := first.Add(48 * time.Hour)
	n.addClicks("sale",
		click.Click{At: first.Unix()}, click.Click{At: last.Unix()}, click.Click{At: last.Unix() + 1, Bot: "curl"})
	n.wantLinkFields("sale", jsonObject{
		"botClicks":      1.0,
		"firstClickedAt": "2026-03-01T09:30:12Z",
		"lastClickedAt":  "2026-03-03T09:30:12Z",
	})
	n.run("links", "show", "sale").wantOutput("Bot clicks 1",
		"First click "+first.Local().Format("2006-01-02 15:04"), "Last click "+last.Local().Format("2006-01-02 15:04"))
}

func TestLinksAreListedFilteredAndPaged(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	n.run("shorten", target, "--alias", "old", "--title", "Winter").wantSuccess()
	n.run("shorten", target, "--alias", "hers", "--owner", "ana", "--tags", "a,b").wantSuccess()
	n.run("shorten", target, "--alias", "new").wantSuccess()
	now := time.Now().Unix()
	n.addClicks("old", click.Click{At: now}, click.Click{At: now})

	n.run("links").wantOutput("SHORT URL CLICKS STATUS", "https://sho.example/old 2 active", "https://sho.example/hers")
	firstByFilter := map[string]string{
		"--tag=b":         "hers",
		"--owner=ana":     "hers",
		"--search=winter": "old",
		"--sort=clicks":   "old",
		"--sort=created":  "new",
	}
	for filter, want := range firstByFilter {
		list := decodeJSON[linkListJSON](n.run("links", "list", filter, "--json"))
		wantEqual(t, "the first link with "+filter, list.Items[0].Code, want)
	}

	firstPage := n.run("links", "list", "--limit", "2")
	_, cursor, _ := strings.Cut(strings.TrimSpace(firstPage.stderr), "--cursor ")
	nextPage := decodeJSON[linkListJSON](n.run("links", "list", "--cursor", cursor, "--json"))
	wantEqual(t, "the first link of the next page", nextPage.Items[0].Code, "old")
}

func TestLinkIsDisabledEnabledAndDeleted(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "old").wantSuccess()
	wantEqual(t, "disabling", n.run("links", "disable", "old").wantSuccess(),
		"https://sho.example/old is now disabled.")
	wantEqual(t, "enabling", decodeJSON[linkJSON](n.run("links", "enable", "old", "--json")).Status, "active")
	wantEqual(t, "deleting", decodeJSON[jsonObject](n.run("links", "delete", "old", "--json")),
		jsonObject{"deleted": "old"})
	n.run("links", "show", "old").wantError(exitFailure, `no link "old"`)
}

func TestQRCodeIsDrawnAsTextOrWrittenAsAnImage(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "old").wantSuccess()
	n.run("qr", "old").wantOutput("█▀▀▀▀▀█", "https://sho.example/old")
	n.run("qr", "old", "--format", "svg").wantOutput("<svg")

	file := filepath.Join(t.TempDir(), "old.PNG")
	n.run("qr", "old", "-o", file, "--size", "256").wantOutput("Wrote the code for https://sho.example/old")
	data, err := os.ReadFile(file)
	servicetest.Check(t, err)
	image, err := png.DecodeConfig(bytes.NewReader(data))
	servicetest.Check(t, err)
	wantEqual(t, "the width", image.Width, 256)
}

func TestPersonalLinksAreMadeListedAndExported(t *testing.T) {
	n := newNode(t)
	n.run("shorten", "example.com", "--alias", "mine", "--tags", "x,y", "--external-id", "c1",
		"--delete-at", "2999-01-01T00:00:00Z")
	n.run("shorten", "example.com", "--alias", "other", "--tags", "x")
	n.wantLinkFields("mine", jsonObject{"externalId": "c1", "deleteAt": "2999-01-01T00:00:00Z"})

	list := decodeJSON[linkListJSON](n.run("links", "list", "--external-id", "c1", "--json"))
	wantEqual(t, "the links with the ID", len(list.Items), 1)
	line := decodeJSON[linkJSON](n.run("export", "--tag", "x", "--tag", "y", "--opened", "false"))
	wantEqual(t, "the exported link", line.Code, "mine")

	n.run("links", "edit", "mine", "--external-id", "", "--delete-at", "never")
	n.wantLinkFields("mine", jsonObject{"externalId": nil, "deleteAt": nil})
}
