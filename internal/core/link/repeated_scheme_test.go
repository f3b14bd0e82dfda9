package link

import (
	"strings"
	"testing"
)

func TestRepeatedSchemeIsRejectedWithTheAddressMeant(t *testing.T) {
	const secure = `did you mean "https://example.com/A?b#c"?`
	const plain = `did you mean "http://example.com/A?b#c"?`
	for prefix, hint := range map[string]string{
		"https://https://":            secure,
		" http://https://":            secure,
		"HTTPS://http://":             plain,
		"https://HTTPS://":            secure,
		"https://https//":             secure,
		"https://https/":              secure,
		"https://https:/":             secure,
		"https://https:":              secure,
		"https://https:://":           secure,
		`https://https:\\`:            secure,
		"https:///https://":           secure,
		"https:// https://":           secure,
		"http://http://https://":      secure,
		"https://www.http://":         plain,
		"https://example.comhttps://": secure,
		"https://htps://":             secure,
	} {
		t.Run(prefix, func(t *testing.T) {
			err := CheckRepeatedScheme("expiredUrl", prefix+"example.com/A?b#c")
			checkInvalid(t, err, "expiredUrl", "has a second scheme where its host should be; "+hint)
		})
	}
}

func TestRepeatedSchemeSuggestsNoAddressWithoutAHostOrWithAPassword(t *testing.T) {
	for _, raw := range []string{"https://https://", "https://https", "https://https://ana:secret@example.com"} {
		err := CheckRepeatedScheme("url", raw)
		checkInvalid(t, err, "url", "give a URL such as")
		if strings.Contains(err.Error(), "secret") {
			t.Errorf("the error shows the password: %v", err)
		}
	}
}

func TestURLsThatOnlyResembleARepeatedSchemeAreAccepted(t *testing.T) {
	for _, raw := range []string{
		"https://web.archive.example/web/2020/https://example.com",
		"https://proxy.example/https://example.com",
		"https://example.com?next=https://example.org",
		"https://example.com#https://example.org",
		"https://https.example.com",
		"https://httpbin.example//a.b",
		"https://example.com://a.b",
		"http://http:8080/a",
		"http://intranet://a",
		"http://[::1]://a.b",
	} {
		if err := CheckRepeatedScheme("url", raw); err != nil {
			t.Errorf("%s: %v", raw, err)
		}
	}
}
