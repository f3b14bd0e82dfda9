package e2e

import (
	"mime/multipart"
	"net/url"
	"strconv"
	"strings"
	"testing"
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
