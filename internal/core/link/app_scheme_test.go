package link

import (
	"strings"
	"testing"
)

func TestSchemesAreReadFromAList(t *testing.T) {
	var schemes Schemes
	err := schemes.UnmarshalText([]byte("MailTo:, tel,,https,com.example.app://,tel"))
	if got := schemes.String(); got != "mailto,tel,com.example.app" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for text, want := range map[string]string{
		"tel,JavaScript": "javascript can never", "data:": "never", "vbscript": "never", "file://": "never",
		"blob": "never", "*": "not a scheme", "my_app": "not a scheme", "tel sms": "not a scheme",
		"a:b": "not a scheme", "java\tscript": "not a scheme", "1up": "not a scheme",
	} {
		if err := schemes.UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", text, err, want)
		}
	}
}

func TestTargetMayHaveAListedSchemeThatIsSafe(t *testing.T) {
	schemes := Schemes{"mailto", "tel", "myapp", "ftp", "javascript", "data"}
	for raw, want := range map[string]string{
		"\u00a0MAILTO:ana@example.com?subject=Año nuevo": "mailto:ana@example.com?subject=A%C3%B1o%20nuevo",
		"tel:+34600000000;ext=1":                         "tel:+34600000000;ext=1",
		"myapp://":                                       "myapp://",
		`myapp://Item/{path}/"{id}"\#top`:                "myapp://Item/{path}/%22%7Bid%7D%22%5C#top",
		`ftp:\\FILES%2Eexample\a`:                        "ftp://files.example/a",
		"https://example.com":                            "https://example.com",
	} {
		if got, err := schemes.ParseTarget("url", raw); got.URL != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", raw, got.URL, err, want)
		}
	}
	for raw, want := range map[string]string{
		"sms:112":                 `--allow-schemes does not list "sms"`,
		"example.com:8080/page":   "did you mean",
		"tel:":                    "nothing after",
		"tel:1\r\nSet-Cookie: a":  "control character",
		"ftp://bank.example@a.b/": "user name",
		" JavaScript:alert(1)":    "never",
		"data:text/html,hi":       "never",
		"java\nscript:alert(1)":   "control character",
		"\x01javascript:alert(1)": "control character",
		"%6Aavascript:alert(1)":   "must begin with",
		"myapp:" + strings.Repeat("é", MaxTargetBytes/3): "once percent-encoded",
	} {
		_, err := schemes.ParseTarget("url", raw)
		checkInvalid(t, err, "url", want)
	}
}

func TestBlockCoversTheHostsInAnAppsTarget(t *testing.T) {
	policy := Policy{Blocked: NewBlockSet("spam.example", "myapp", "tel")}
	for target, want := range map[string]string{
		"myapp://WWW.spam.example:81/a":             "spam.example",
		"ssh://git@spam.example/a":                  "spam.example",
		"microsoft-edge:https://spam.example/":      "spam.example",
		"microsoft-edge:https://%73pam.example/":    "spam.example",
		"mailto:a@good.example,b@spam.example?x=1":  "spam.example",
		"sip:ana@spam.example;transport=tcp":        "spam.example",
		"mailto:a@good.example?body=b@spam.example": "",
		"myapp://item/spam.example":                 "",
		"tel:112":                                   "",
	} {
		got := ""
		for _, match := range policy.BlocksOf(target) {
			got += string(match.Block)
		}
		if got != want {
			t.Errorf("%s: got %q; want %q", target, got, want)
		}
	}
}

func TestParametersAreAddedToAnAppsTargetButNotToATelephoneNumber(t *testing.T) {
	options := Options{UTM: UTM{Source: "qr"}, ForwardQuery: true}
	for target, want := range map[string]string{
		"myapp://item/1#top":   "myapp://item/1?utm_source=qr&a=1#top",
		"mailto:a@b.c?body=Hi": "mailto:a@b.c?body=Hi&utm_source=qr&a=1",
		"tel:+34600000000":     "tel:+34600000000",
	} {
		if got := string(options.AppendLocation(nil, target, "a=1")); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}
