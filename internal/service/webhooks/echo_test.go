package webhooks

import "testing"

func TestAnAnswerIsKeptUpToItsFirstWordFromALink(t *testing.T) {
	const body = `{"type":"link.created","timestamp":"2027-03-01T12:00:07Z","data":[{"code":"offer",` +
		`"url":"https://shop.example/caf%C3%A9?a=1\u0026token=s3cret","title":"\"日本\"\nsale","tags":["vip"],` +
		`"externalId":"42","disabled":false}]}`
	for answer, want := range map[string]string{
		"":                              "",
		`{"ok":true}`:                   `{"ok":true}`,
		"link offer: no url, 2027":      "link offer: no url, 2027",
		"customer 42 is unknown":        "customer " + echoNote,
		"customer 421 is unknown":       "customer 421 is unknown",
		`{"bad":"token%3Ds3cret"}`:      `{"bad":"` + echoNote,
		`{"title":"\u65e5\u672c"}`:      `{"title":"` + echoNote,
		"<p>no café</p>":                "<p>no " + echoNote,
		"no sale":                       "no " + echoNote,
		"no token, no vip and no token": "no " + echoNote,
		"tag vip":                       "tag " + echoNote,
	} {
		if got := withoutEcho(answer, []byte(body)); got != want {
			t.Errorf("of %s, kept %s, want %s", answer, got, want)
		}
	}
}
