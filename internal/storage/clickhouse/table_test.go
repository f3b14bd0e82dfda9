package clickhouse_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/testutil/servers"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTable(t *testing.T, databaseURL, name string) *clickhouse.Table {
	t.Helper()
	u, err := clickhouse.ParseURL(databaseURL)
	check(t, err)
	table, err := clickhouse.NewClient(u).Table(name)
	check(t, err)
	return table
}

// createTable returns a table with n clicks, one a microsecond, which fill completes. Their sequence number is 1.
func createTable(t *testing.T, databaseURL, name string, n int, fill func(i int, e *click.Event)) *clickhouse.Table {
	t.Helper()
	table := openTable(t, databaseURL, name)
	check(t, table.Create(t.Context()))
	var rows clickhouse.Rows
	for i := range n {
		e := click.Event{ID: click.EventID{Micros: 1e15 + int64(i)}}
		fill(i, &e)
		rows.Add(&e, 1)
	}
	check(t, table.Insert(t.Context(), &rows))
	return table
}

func everything() clickhouse.Scope {
	selection := click.Selection{Owners: auth.AllOwners(), From: math.MinInt64, To: math.MaxInt64}
	return clickhouse.Scope{Selection: selection, LastSeq: 1}
}

func count(t *testing.T, table *clickhouse.Table, scope clickhouse.Scope) int {
	t.Helper()
	page, err := table.List(t.Context(), scope, click.AfterAllEvents(), math.MaxInt32)
	check(t, err)
	return len(page)
}

func TestTable(t *testing.T) {
	databaseURL := servers.ClickHouse(t)
	for name, test := range map[string]func(*testing.T, string){
		"any name stays text":                      testOddNames,
		"a flood of names and visitors is bounded": testFlood,
		"long lists of links work":                 testLongLists,
		"a damaged result is never taken as whole": testDamagedResults,
		"an export resumes where it was cut":       testResumedExport,
		"a refusal does not show the password":     testWrongPassword,
		"a slow query says how to narrow it":       testDeadline,
	} {
		t.Run(name, func(t *testing.T) { test(t, databaseURL) })
	}
}

func testOddNames(t *testing.T, databaseURL string) {
	names := []string{
		`'`, `\`, `\'`, `\N`, `NULL`, `a','b`, `']) OR 1 --`, `{referrer:String}`, `"`, "a\tb", "a\nend\n",
		"\r", "\x00", "\b\f\a\x1b\x7f", `\x41`, "%27+&=#;", " a ", "é😀", "Code: 60. DB::Exception", "end",
	}
	table := createTable(t, databaseURL, "odd", len(names), func(i int, e *click.Event) {
		e.Names[click.UTMCampaigns] = names[i]
	})
	scope := everything()
	scope.Names[click.UTMCampaigns] = append([]string{"\xff"}, names...)
	page, err := table.List(t.Context(), scope, click.AfterAllEvents(), 100)
	check(t, err)
	var got []string
	for _, e := range slices.Backward(page) {
		got = append(got, e.Names[click.UTMCampaigns])
	}
	if !slices.Equal(got, names) {
		t.Errorf("the names are %q; want %q", got, names)
	}

	scope.Names[click.UTMCampaigns] = []string{`a','b`, `']) OR 1 --`}
	if got := count(t, table, scope); got != 2 {
		t.Errorf("two names select %d clicks", got)
	}
	scope.Names[click.UTMCampaigns] = []string{}
	if got := count(t, table, scope); got != 0 {
		t.Errorf("no names select %d clicks", got)
	}
	scope.Names[click.UTMCampaigns] = slices.Repeat([]string{strings.Repeat("a", 255)}, 600)
	if _, err := table.Summarize(t.Context(), scope); errs.KindOf(err) != errs.KindInvalid {
		t.Errorf("the error for too many names is %v", err)
	}
}

func testFlood(t *testing.T, databaseURL string) {
	const clicks = click.MaxSummaryLinks + 10
	rng := rand.New(rand.NewPCG(1, 2))
	lowest := map[click.VisitorHash]click.VisitorHash{}
	table := createTable(t, databaseURL, "flood", clicks, func(i int, e *click.Event) {
		e.Link = int64(max(i, 4))
		e.Names[click.Referrers] = fmt.Sprintf("%06d.example", max(i, 2))
		e.Visitor = click.VisitorHash(rng.Uint32())
		prefix := e.Visitor >> (32 - click.VisitorSampleBits)
		if known, ok := lowest[prefix]; !ok || e.Visitor < known {
			lowest[prefix] = e.Visitor
		}
	})
	summary, err := table.Summarize(t.Context(), everything())
	check(t, err)

	referrers := summary.Names[click.Referrers]
	wantFirst := []click.Ranked[string]{{Key: "000002.example", Clicks: 3}, {Key: "000003.example", Clicks: 1}}
	if len(referrers.Top) != click.MaxSummaryNames || referrers.UnlistedMax != 1 ||
		!slices.Equal(referrers.Top[:2], wantFirst) {
		t.Errorf("%d referrers begin with %v, and the rest has %d", len(referrers.Top), referrers.Top[:2],
			referrers.UnlistedMax)
	}
	links := summary.Links
	if len(links.Top) != click.MaxSummaryLinks || links.UnlistedMax != 1 || links.Top[0].Clicks != 5 {
		t.Errorf("%d links begin with %v, and the rest has %d", len(links.Top), links.Top[0], links.UnlistedMax)
	}
	sample := map[click.VisitorHash]click.VisitorHash{}
	for _, hash := range summary.Visitors.Hashes {
		sample[hash>>(32-click.VisitorSampleBits)] = hash
	}
	if !summary.Visitors.IsSample || len(summary.Visitors.Hashes) != len(lowest) || !reflect.DeepEqual(sample, lowest) {
		t.Errorf("the %d visitors are not the lowest of each prefix", len(summary.Visitors.Hashes))
	}
}

func testLongLists(t *testing.T, databaseURL string) {
	const firstID = 1 << 50
	table := createTable(t, databaseURL, "lists", 100, func(i int, e *click.Event) { e.Link = firstID + int64(i) })
	scope := everything()
	scope.From = 1e9
	scope.To = 1e9 + 1
	for i := range int64(2_000_000) {
		scope.Links = append(scope.Links, firstID+2*i)
	}
	if got := count(t, table, scope); got != 50 {
		t.Errorf("every other link has %d clicks; want 50", got)
	}

	// A tombstone with the number of a click does not apply to it.
	scope.Links = nil
	scope.Tombstones = map[int64]int64{firstID + 1: 1}
	for i := range int64(30_000) {
		scope.Tombstones[firstID+4*(i-29_000)] = 2
	}
	if got := count(t, table, scope); got != 75 {
		t.Errorf("the tombstones leave %d clicks; want 75", got)
	}
	check(t, table.Erase(t.Context(), scope.Tombstones))
	if got := count(t, table, everything()); got != 75 {
		t.Errorf("erasing leaves %d clicks; want 75", got)
	}
}

func testWrongPassword(t *testing.T, databaseURL string) {
	u, err := url.Parse(databaseURL)
	check(t, err)
	u.User = url.UserPassword("nobody", "wrong-secret")
	_, err = openTable(t, u.String(), "any").Summarize(t.Context(), everything())
	if !errors.Is(err, clickhouse.ErrRefused) || strings.Contains(err.Error(), "secret") {
		t.Errorf("the error is %v", err)
	}
}

func testDeadline(t *testing.T, databaseURL string) {
	table := createTable(t, databaseURL, "slow", 1, func(int, *click.Event) {})
	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	if _, err := table.Summarize(ctx, everything()); !errors.Is(err, clickhouse.ErrTooSlow) {
		t.Errorf("the error is %v", err)
	}
}
