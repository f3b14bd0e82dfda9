package e2e

import (
	"encoding/json"
	"os"
	"testing"
	"time"
)

// These are target URLs for links. No test ever connects to them.
const (
	target      = "https://shop.example/sale" // The default for new links.
	otherTarget = "https://other.example/page"
	thirdTarget = "https://third.example/page"
)

// These are User-Agent headers. A request without a browser's counts as a bot's.
const (
	windowsChrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) " +
		"Chrome/130.0.0.0 Safari/537.36"
	linuxFirefox = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"
	iPhoneInApp  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
		"Mobile/15E148 [FBAN/FBIOS;FBAV/475.0]"
	slackPreview = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"
)

const (
	// userPassword is the first password of every user.
	userPassword = "correct horse battery"
	// nextPassword is the one that a user changes it to.
	nextPassword = "another long password"
	// chosenKey is a value for --admin-key.
	chosenKey = "a-key-that-the-operator-chose"
)

// hiddenHost is part of the target of a link that a test expects to stay secret.
const hiddenHost = "hidden-target"

// hoursFromNow returns a time in the API's format. Negative hours give one in the past.
func hoursFromNow(hours int) string {
	return time.Now().Add(time.Duration(hours) * time.Hour).UTC().Format(time.RFC3339)
}

// countryFlags returns the flags that make a node trust the X-Country and
// X-Forwarded-For headers of the tests. A node needs a source of countries before
// it accepts rules by country.
func countryFlags() []string {
	return []string{"--trusted-proxies", "127.0.0.1", "--country-header", "X-Country"}
}

// rule returns an element of a link's "rules" that has one condition.
func rule(condition, value, url string) object {
	return object{"if": object{condition: []string{value}}, "url": url}
}

// variant returns an element of a link's "split".
func variant(url string, weight int) object {
	return object{"url": url, "weight": weight}
}

// inEachTargetField returns one request body for each place where a link can hold
// a target, with url in that place. The keys are the names that errors give the places.
func inEachTargetField(url string) map[string]object {
	return map[string]object{
		"url":          {"url": url},
		"expiredUrl":   {"url": target, "expiredUrl": url},
		"rules[1].url": {"url": target, "rules": []object{rule("country", "DE", target), rule("country", "FR", url)}},
		"split[1].url": {"url": target, "split": []object{variant(target, 1), variant(url, 1)}},
	}
}

// asJSON encodes and decodes a value, so that it can be compared with a field of
// a decoded response.
func asJSON(t *testing.T, value any) any {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	var decoded any
	must(t, json.Unmarshal(data, &decoded))
	return decoded
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}
