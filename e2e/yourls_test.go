package e2e

import (
	"encoding/xml"
	"fmt"
	"mime/multipart"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
)

const yourlsAPI = "/yourls-api.php"

// yourls calls the YOURLS API with the client's key as the signature. The format is
// JSON unless the query sets another.
func (c client) yourls(query string) response {
	c.node.t.Helper()
	return c.node.visitor().get(yourlsAPI + "?format=json&signature=" + c.key + "&" + query)
}

// expectYOURLSError expects a failure in the format of YOURLS, whose message contains each of the parts.
func (r response) expectYOURLSError(status int, code string, parts ...string) response {
	r.t.Helper()
	got := decode[map[string]string](r.expect(status))
	contains(r.t, r.request+": the message", got["message"], parts...)
	equal(r.t, r.request, got, map[string]string{
		"status":     "fail",
		"code":       code,
		"message":    got["message"],
		"errorCode":  strconv.Itoa(status),
		"statusCode": strconv.Itoa(status),
	})
	return r
}

func TestYOURLSTakesQueriesFormsAndShareXsRequest(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	const odd = "https://shop.example/a;b?c=1&d=%20+e"
	values := url.Values{"signature": {n.admin.key}, "action": {"shorturl"}, "format": {"simple"}, "url": {odd}}
	var parts strings.Builder
	form := multipart.NewWriter(&parts)
	for name := range values {
		must(t, form.WriteField(name, values.Get(name)))
	}
	must(t, form.Close())

	formClient := n.visitor().with("Content-Type", formContentType+"; charset=UTF-8")
	shareX := n.visitor().with("Content-Type", form.FormDataContentType()).with("User-Agent", "ShareX/17.0.0")
	for _, r := range []response{
		n.visitor().get(yourlsAPI + "?" + strings.ReplaceAll(values.Encode(), "%3B", ";")),
		formClient.post(yourlsAPI+"?format=xml", values.Encode()),
		shareX.post(yourlsAPI, parts.String()),
	} {
		short, err := url.Parse(r.expect(200).body)
		must(t, err)
		n.visitor().get(short.Path).expectRedirect(odd)
	}
}

func TestYOURLSAnswersInEachFormat(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	const title = `</script> & "ü"`
	made := decode[struct {
		Status, StatusCode, ShortURL string
		URL                          map[string]string
	}](n.admin.yourls("action=shorturl&keyword=Docs/日本&url=" + target + "&title=" + url.QueryEscape(title)).expect(200))
	l := n.admin.getLink("Docs/日本")
	equal(t, "the answer", []string{made.Status, made.StatusCode, made.ShortURL},
		[]string{"success", "200", l.ShortURL})
	equal(t, "its url", made.URL, map[string]string{
		"keyword": l.Code,
		"url":     target,
		"title":   title,
		"date":    l.CreatedAt.Format(time.DateTime),
		"ip":      "",
	})

	expand := "action=expand&shorturl=" + url.QueryEscape(l.ShortURL)
	asJSON := strings.TrimSpace(n.admin.yourls(expand).expect(200).body)
	for _, c := range []struct{ query, mediaType, body string }{
		{expand + "&format=jsonp&callback=app.$done_1", "application/javascript", "app.$done_1(" + asJSON + ")"},
		{expand + "&format=jsonp&jsonp=f", "application/javascript", "f(" + asJSON + ")"},
		{expand + "&format=simple", "text/plain", target},
		{expand + "&format=JSON", "text/plain", target},
		{"action=expand&shorturl=docs/日本&format=", "text/plain", target},
		{"action=version", "application/json", `{"version":"1.10.0"}` + "\n"},
	} {
		r := n.admin.yourls(c.query).expect(200)
		equal(t, c.query, []string{r.header.Get("Content-Type"), r.body},
			[]string{c.mediaType + "; charset=utf-8", c.body})
	}

	var tree struct {
		Title string `xml:"links>link_1>title"`
		Links int    `xml:"stats>total_links"`
	}
	must(t, xml.Unmarshal([]byte(n.admin.get(yourlsAPI+"?action=stats&limit=1").expect(200).body), &tree))
	equal(t, "the XML, which is the default", fmt.Sprint(tree.Title, tree.Links), title+"1")
}

func TestYOURLSNamesTheCauseOfEachError(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "taken"})
	shorten := "action=shorturl&url=" + target
	for _, c := range []struct {
		query      string
		status     int
		code, part string
	}{
		{"", 400, "error:request", "action must be"},
		{"action=shorturl", 400, "error:nourl", "is required"},
		{"action=shorturl&url=mailto:a@b.example", 400, "error:nourl", "http"},
		{"action=shorturl&url=100%", 400, "error:request", "percent-encode"},
		{shorten + "&keyword=TAKEN", 400, "error:keyword", "is taken"},
		{shorten + "&keyword=a+b", 400, "error:keyword", "keyword"},
		{shorten + "&timestamp=1700000000", 403, "error:auth", "timed signature"},
		{shorten + "&signature=&username=admin&password=x", 403, "error:auth", "no username and password"},
		{shorten + "&signature=", 403, "error:auth", "as signature"},
		{shorten + "&signature=wrong", 403, "error:auth", "key"},
		{shorten + "&format=jsonp", 400, "error:request", "callback"},
		{shorten + "&format=jsonp&callback=f(1)%2Bg", 400, "error:request", "callback"},
		{shorten + "&format=jsonp&callback=a..b", 400, "error:request", "callback"},
		{"action=expand", 404, "error:notfound", "not found"},
		{"action=expand&shorturl=%00", 404, "error:notfound", "not found"},
		{"action=url-stats&shorturl=https://other.example/taken", 404, "error:notfound", "not found"},
		{"action=stats&filter=best", 400, "error:request", "filter"},
		{"action=stats&limit=1001", 400, "error:request", "limit"},
		{"action=stats&start=-1", 400, "error:request", "start"},
	} {
		n.admin.yourls(c.query).expectYOURLSError(c.status, c.code, c.part)
	}
	n.admin.post(yourlsAPI+"?format=json", object{"action": "version"}).
		expectYOURLSError(400, "error:request", "not a form")
	n.admin.do("HEAD", yourlsAPI+"?"+shorten, nil).expect(405)
	equal(t, "a simple failure", n.admin.yourls(shorten+"&keyword=taken&format=simple").expect(400).body, "")
	equal(t, "the links", n.admin.listCodes(""), []string{"taken"})
}

func TestYOURLSHasTheSamePermissionsAndLimits(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--rate-limit", "2/h", "--anonymous")
	ana := n.newMember("ana")
	ben := n.newMember("ben")
	reader := n.withKey(ana.newKey("ana", "read").Key)
	creator := n.withKey(ana.newKey("ana", "create").Key)
	shorten := "action=shorturl&url=" + target
	creator.yourls(shorten + "&keyword=anas").expect(200)
	reader.yourls(shorten).expectYOURLSError(403, "error:auth", "create scope")
	n.visitor().yourls(shorten).expect(200)
	n.visitor().yourls(shorten+"&keyword=mine").expectYOURLSError(403, "error:auth", "without an API key")

	for action, forBen := range map[string]int{"expand": 404, "url-stats": 404, "stats": 200, "db-stats": 200} {
		query := "shorturl=anas&limit=9&action=" + action
		reader.yourls(query).expect(200)
		creator.yourls(query).expectYOURLSError(403, "error:auth", "read scope")
		n.visitor().yourls(query).expectYOURLSError(403, "error:auth", "signature")
		if seen := ben.yourls(query).expect(forBen).body; strings.Contains(seen, "anas") {
			t.Errorf("%s shows ben another member's link: %s", action, seen)
		}
	}
	ana.create(nil)
	ana.yourls(shorten).expectYOURLSError(429, "error:flood", "2/h").expectRetryAfter()
}

func TestKeyInAQueryStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--log-level", "debug")
	key := n.newMember("ana").key
	n.storage.exec(`ALTER TABLE api_keys RENAME TO mislaid`)
	n.withKey(key).yourls("action="+key).expectYOURLSError(500, "error:db", "log")
	n.visitor().get(shortURLs + "/shorten?apiKey=" + key).expectProblem(500)
	n.stop()
	log := n.stderr.String()
	contains(t, "the log", log, "yourls unknown action", "shlink GET /short-urls/shorten")
	if strings.Contains(log, key) {
		t.Errorf("the log holds the key:\n%s", log)
	}
}

func TestYOURLSStatsRankTheUsersLinks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	ana := n.newMember("ana")
	n.admin.create(object{"alias": "d"})
	ana.batch(
		object{"url": target, "alias": "a", "title": "a"},
		object{"url": target, "alias": "b", "title": "b"},
		object{"url": target, "alias": "c", "title": "c"},
	)
	for code, clicks := range map[string]int{"a": 1, "b": 2, "d": 4} {
		for range clicks {
			n.visit(code).expect(302)
		}
		n.admin.awaitClicks(code, clicks)
	}

	type ranking struct {
		Links map[string]struct{ Title string }
		Stats map[string]int
	}
	for query, want := range map[string]string{
		"limit=9":                    "bac",
		"filter=top&limit=1&start=1": "a",
		"filter=bottom&limit=2":      "ca",
		"filter=last&limit=9":        "cba",
		"limit=9&start=3":            "",
		"":                           "",
	} {
		got := decode[ranking](ana.yourls("action=stats&" + query).expect(200))
		titles := ""
		for i := range len(got.Links) {
			titles += got.Links[fmt.Sprint("link_", i+1)].Title
		}
		equal(t, "the links for "+query, titles, want)
		equal(t, "the totals for "+query, got.Stats, map[string]int{"total_links": 3, "total_clicks": 3})
	}
	equal(t, "random links", len(decode[ranking](ana.yourls("action=stats&filter=rand&limit=2").expect(200)).Links), 2)
	contains(t, "an admin's totals", n.admin.yourls("action=db-stats").expect(200).body,
		`"db-stats":{"total_links":4,"total_clicks":7}`)
	contains(t, "one link", ana.yourls("action=url-stats&shorturl=b").expect(200).body, `"clicks":2}`)
}
