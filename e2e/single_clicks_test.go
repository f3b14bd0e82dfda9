package e2e

import (
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestSingleClicksKeepWhatEachVisitSaysAndGot(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "cities.mmdb")
	writeGeoIP(t, path, "DE", "Bonn")
	n := startNode(t, append(countryFlags(), "--geoip", path)...)
	const tagged = target + "?utm_source=url&utm_medium=url&utm_campaign=url"
	n.admin.create(object{"alias": "sale", "url": tagged, "utm": object{"source": "link", "medium": "link"}})
	n.admin.create(object{"alias": "secret", "password": "secret"})
	n.admin.create(object{"alias": "ruled", "rules": []object{rule("language", "fr", tagged)}})
	inBonn := n.visitorFrom(locatedAddress).with("User-Agent", linuxFirefox).with("Referer", "https://news.example/a")
	inApp := n.visitor().with("User-Agent", iPhoneInApp)

	inBonn.with("Accept-Language", "de-CH,en;q=0.8").get("/sale?utm_source=caf%C3%A9+poster").expect(302)
	n.admin.edit("sale", object{"url": otherTarget, "utm": nil})
	inBonn.with("X-Country", "FR").get("/sale").expect(302)
	inApp.unlock("secret?utm_medium=form", "secret").expect(303)
	inApp.with("Accept-Language", "fr").with("Referer", "https://blog.example/").get("/ruled").expect(302)
	n.visitor().with("Accept-Language", "fr").get("/ruled").expect(302)
	for code, clicks := range map[string]int{"sale": 2, "secret": 1, "ruled": 2} {
		n.admin.awaitClicks(code, clicks)
	}

	const unknown = "(unknown)"
	want := []exportedClick{
		{
			Code: "sale", Target: tagged, Referrer: "news.example", Country: "DE", City: "Bonn", Language: "de",
			UTMSource: "café poster", UTMMedium: "link", UTMCampaign: "url",
		},
		{Code: "sale", Target: otherTarget, Referrer: "news.example", Country: "FR", City: unknown, Language: unknown},
		{
			Code: "secret", Target: target, Referrer: "facebook.com", Country: unknown, City: unknown,
			Language: unknown, UTMMedium: "form",
		},
		{
			Code: "ruled", Target: tagged, Referrer: "blog.example", Country: unknown, City: unknown, Language: "fr",
			UTMSource: "url", UTMMedium: "url", UTMCampaign: "url",
		},
		{Code: "ruled", Target: tagged, Bot: true},
	}
	got := n.admin.exportClicks("")
	slices.Reverse(got)
	equal(t, "the number of clicks", len(got), len(want))
	for i := range min(len(got), len(want)) {
		want[i].ID = got[i].ID
		want[i].At = got[i].At
		equal(t, fmt.Sprint("click ", i), got[i], want[i])
	}
}

func TestPipelinedVisitsAreListedInTheirOrder(t *testing.T) {
	t.Parallel()
	const visits = 50
	n := startNode(t)
	links := n.admin.createMany(2)
	var requests strings.Builder
	var want []string
	for i := range visits {
		fmt.Fprintf(&requests, "GET /%s?utm_source=%d HTTP/1.1\r\nHost: %s\r\nUser-Agent: %s\r\n\r\n",
			links[i%2].Code, i, n.address, linuxFirefox)
		want = slices.Insert(want, 0, strconv.Itoa(i))
	}
	conn, err := net.Dial("tcp", n.address)
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(waitTimeout)))
	_, err = io.WriteString(conn, requests.String())
	must(t, err)
	for _, l := range links {
		n.admin.awaitClicks(l.Code, visits/2)
	}

	var got []string
	for _, click := range n.admin.exportClicks("") {
		got = append(got, click.UTMSource)
	}
	equal(t, "the order of the clicks", got, want)
}
