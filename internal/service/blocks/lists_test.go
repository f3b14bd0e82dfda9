package blocks_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func load(t *testing.T, site *servicetest.Site, text string) (sqldb.Blocklist, error) {
	t.Helper()
	return site.Blocks.LoadList(t.Context(), site.Admin, "Feed", strings.NewReader(text), false)
}

// search returns all results, which it reads in small pages.
func search(t *testing.T, site *servicetest.Site, text string) []string {
	t.Helper()
	entries, err := paging.All(func(request paging.Request) (paging.Page[sqldb.BlockEntry], error) {
		request.Limit = 2
		return site.Blocks.Search(t.Context(), site.Admin, text, request)
	})
	servicetest.Check(t, err)
	var found []string
	for _, entry := range entries {
		found = append(found, strings.TrimSpace(string(entry.Block)+" "+entry.List))
	}
	return found
}

func manyHosts(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "host-%d.example\n", i)
	}
	return text.String()
}

func TestListKeepsItsGoodLinesAndReportsTheBadOnesHoweverItWasSaved(t *testing.T) {
	text := strings.Join([]string{
		"# A comment",
		"127.0.0.1 localhost",
		"::1 ip6-localhost ip6-loopback",
		"0.0.0.0 0.0.0.0",
		"0.0.0.0\ta.example  B.example # two hosts",
		"not a host",
		"",
		"  *.c.example#comment",
		"bücher.example.",
		"co.uk",
		"https://sites.example/evil page#top # a URL",
		strings.Repeat("x", 200_000),
		"sites.example/other",
		"192.0.2.7",
		"2001:db8::1",
		"20261231",
		"a.example",
		"0.0.0.0 com d.example",
		"ftp://files.example/a",
		"shop.example##.banner",
		"github.io",
		"192.0.2.0/24",
		"https://sites.example/other ; SBL123",
	}, "\n")
	wantEntries := []string{
		"192.0.2.7", "[2001:db8::1]", "a.example", "b.example", "c.example", "d.example",
		"sites.example/evil%20page", "sites.example/other", "xn--bcher-kva.example",
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	servicetest.Check(t, err)

	site := servicetest.New(t)
	for name, saved := range map[string]string{
		"LF":     text,
		"CRLF":   "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n",
		"CR":     strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16": utf16,
	} {
		list, err := load(t, site, saved)
		servicetest.Check(t, err)
		var badLines []int
		for _, lineError := range list.Errors {
			badLines = append(badLines, lineError.Line)
		}
		if !slices.Equal(badLines, []int{6, 10, 12, 16, 18, 19, 20, 21, 22}) || list.ErrorCount != len(badLines) {
			t.Errorf("%s: the errors are %+v", name, list.Errors)
		}
		got := strings.Fields(strings.ReplaceAll(strings.Join(search(t, site, ""), " "), " feed", ""))
		if !slices.Equal(got, wantEntries) || list.Entries != len(got) {
			t.Errorf("%s: the %d entries are %q", name, list.Entries, got)
		}
	}
}

func TestEmptyOrCutOffUploadChangesNothing(t *testing.T) {
	site := servicetest.New(t)
	whole := manyHosts(1000)
	_, err := load(t, site, whole)
	servicetest.Check(t, err)

	for _, c := range []struct {
		text, message string
		kind          errs.Kind
	}{
		{"", "is empty", errs.KindInvalid},
		{"# Only a header\n", "is empty", errs.KindInvalid},
		{"<html>\n<h1>Too many requests</h1>\n", "line 1", errs.KindInvalid},
		{"\x1f\x8b\x08\x00", "unpack", errs.KindInvalid},
		{manyHosts(99), "from 1000 entries to 99", errs.KindConflict},
		{strings.Repeat("Rate limited\n", 200) + manyHosts(200), "error page", errs.KindConflict},
		{whole + "https://sites.example/", "ends inside a line", errs.KindConflict},
		{whole[:len(whole)-40], "ends inside a line", errs.KindConflict},
	} {
		_, err := load(t, site, c.text)
		servicetest.WantError(t, err, c.kind, c.message)
	}
	broken := io.MultiReader(strings.NewReader(manyHosts(900)), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := site.Blocks.LoadList(t.Context(), site.Admin, "feed", broken, true); err == nil {
		t.Error("an upload that broke off was taken")
	}
	if !site.Blocks.Stops("host-999.example") {
		t.Fatal("a refused upload has changed the list")
	}

	_, err = site.Blocks.LoadList(t.Context(), site.Admin, "feed", strings.NewReader(manyHosts(1)), true)
	servicetest.Check(t, err)
	if site.Blocks.Stops("host-999.example") || !site.Blocks.Stops("host-0.example") {
		t.Error("a forced upload has not replaced the list")
	}
}

func TestSearchFindsBlocksThatContainOrCoverAText(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		long := "long.example/" + strings.Repeat("a", 5000)
		_, err := load(t, site, manyHosts(30)+"spam.example\nbücher.example\n"+long+"1\n"+long+"2\n"+long+"3\n")
		servicetest.Check(t, err)
		_, err = site.Blocks.Add(t.Context(), site.Admin, "spam.example")
		servicetest.Check(t, err)
		for _, url := range []string{"https://sites.example/Spam", long + "4"} {
			_, err = site.Blocks.AddURL(t.Context(), site.Admin, url)
			servicetest.Check(t, err)
		}

		for text, want := range map[string][]string{
			"SPAM":                           {"sites.example/Spam", "spam.example", "spam.example feed"},
			"a.b.spam.example":               {"spam.example", "spam.example feed"},
			"http://sites.example/%53pam/a?": {"sites.example/Spam"},
			"https://sites.example/":         {"sites.example/Spam"},
			"Bücher.example":                 {"xn--bcher-kva.example feed"},
			"9.ex":                           {"host-19.example feed", "host-29.example feed", "host-9.example feed"},
			"_":                              nil,
		} {
			if got := search(t, site, text); !slices.Equal(got, want) {
				t.Errorf("%q finds %q; want %q", text, got, want)
			}
		}
		if hosts, urls := search(t, site, "host-"), search(t, site, "long."); len(hosts) != 30 || len(urls) != 4 {
			t.Errorf("the pages have %d hosts and %d URLs; want 30 and 4", len(hosts), len(urls))
		}
	})
}

func TestRemovingAListLeavesWhatOtherBlocksCover(t *testing.T) {
	site := servicetest.New(t)
	_, err := load(t, site, "a.example\nb.example\n")
	servicetest.Check(t, err)
	err = site.Blocks.Remove(t.Context(), site.Admin, "a.example")
	servicetest.WantError(t, err, errs.KindNotFound, "a.example in the blocklist feed")
	_, err = site.Blocks.Add(t.Context(), site.Admin, "a.example")
	servicetest.Check(t, err)

	servicetest.Check(t, site.Blocks.RemoveList(t.Context(), site.Admin, "FEED"))
	covering, err := site.Blocks.Covering(site.Admin, "a.example/page")
	servicetest.Check(t, err)
	if !slices.Equal(covering, []link.BlockMatch{{Block: "a.example"}}) || site.Blocks.Stops("b.example") {
		t.Errorf("a.example is covered by %v", covering)
	}
}
