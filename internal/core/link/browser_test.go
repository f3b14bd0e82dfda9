package link

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestTargetsAgreeWithTheWebPlatformTests(t *testing.T) {
	corpora := os.Getenv("ATAJO_TEST_CORPORA")
	if corpora == "" {
		t.Skip("set ATAJO_TEST_CORPORA to a folder that holds wpt/urltestdata.json")
	}
	var entries []json.RawMessage
	readJSON(t, filepath.Join(corpora, "wpt", "urltestdata.json"), &entries)

	// Decoding replaces a lone surrogate, so look for one in the JSON text.
	surrogatePair := regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..`)
	surrogate := regexp.MustCompile(`(?i)\\ud[89a-f]..`)

	checked := 0
	for _, entry := range entries {
		if entry[0] == '"' {
			continue // a comment
		}
		var c struct {
			Input, Href string
			Failure     bool
		}
		if err := json.Unmarshal(entry, &c); err != nil {
			t.Fatal(err)
		}
		_, _, isWeb := cutScheme(c.Input)
		if !isWeb || strings.Contains(c.Input, "@") || strings.ContainsFunc(c.Input, unicode.IsControl) ||
			surrogate.Match(surrogatePair.ReplaceAll(entry, nil)) {
			continue
		}
		checked++
		got, err := ParseTarget("url", c.Input)
		if c.Failure != (err != nil) || href(got.URL) != c.Href {
			t.Errorf("ParseTarget(%+q) = %q, %v; want %q", c.Input, got.URL, err, c.Href)
		}
	}
	if t.Logf("checked %d cases", checked); checked == 0 {
		t.Error("the file has no cases that apply")
	}
}

func TestUsualNameIsOneThatTheParserKeeps(t *testing.T) {
	label := rapid.SampledFrom([]string{"", "a", "shop", "xn--", "xn--bcher-kva", "0", "0x", "0xf", "09", "-", "a-", "1e3", "x1", "A", "_", "a:80"})
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(label, 1, 4).Draw(t, "labels"), ".")
		if !isUsualName(name) {
			return
		}
		if parsed, err := parseAsBrowser("https://" + name + "/"); err != nil || parsed.Host() != name {
			t.Fatalf("%q is parsed as %v, %v", name, parsed, err)
		}
	})
}

func TestBrowserTailMatchesTheLibrary(t *testing.T) {
	part := rapid.SampledFrom([]string{"/", "/.", "/..", `\`, ".", "%2e", "/%2E", "%", "?", "#", "A", "é", " ^'\"`{|<"})
	rapid.Check(t, func(t *rapid.T) {
		tail := "/" + strings.Join(rapid.SliceOf(part).Draw(t, "parts"), "")
		if got, want := "https://example.com"+browserTail(tail), href("https://example.com"+tail); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
