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

var (
	escapedSurrogatePair = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..`)
	escapedSurrogate     = regexp.MustCompile(`(?i)\\ud[89a-f]..`)
)

// hasLoneSurrogate reports whether JSON text has an unpaired UTF-16 surrogate. That
// cannot be checked after decoding, which replaces it.
func hasLoneSurrogate(text []byte) bool {
	return escapedSurrogate.Match(escapedSurrogatePair.ReplaceAll(text, nil))
}

func TestTargetsAgreeWithTheWebPlatformTests(t *testing.T) {
	corpora := os.Getenv("ATAJO_TEST_CORPORA")
	if corpora == "" {
		t.Skip("set ATAJO_TEST_CORPORA to a folder that holds wpt/urltestdata.json")
	}
	var entries []json.RawMessage
	readJSON(t, filepath.Join(corpora, "wpt", "urltestdata.json"), &entries)

	checked := 0
	for _, entry := range entries {
		if entry[0] == '"' {
			continue // A plain string in the list is a comment.
		}
		var c struct {
			Input, Href string
			Failure     bool
		}
		if err := json.Unmarshal(entry, &c); err != nil {
			t.Fatal(err)
		}
		// ParseTarget is deliberately stricter than a browser about these inputs.
		_, _, isHTTP := cutScheme(c.Input)
		if !isHTTP || strings.Contains(c.Input, "@") || strings.ContainsFunc(c.Input, unicode.IsControl) {
			continue
		}
		if hasLoneSurrogate(entry) {
			continue
		}
		checked++
		got, err := ParseTarget("url", c.Input)
		if c.Failure != (err != nil) || browserURL(got.URL) != c.Href {
			t.Errorf("ParseTarget(%+q) = %q, %v; want %q", c.Input, got.URL, err, c.Href)
		}
	}
	t.Logf("checked %d cases", checked)
	if checked == 0 {
		t.Error("the file has no cases that apply")
	}
}

func TestParserLeavesASimpleHostNameUnchanged(t *testing.T) {
	label := rapid.SampledFrom([]string{
		"", "a", "shop", "xn--", "xn--bcher-kva", "0", "0x", "0xf", "09", "-", "a-", "1e3", "x1", "A", "_", "a:80",
	})
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(label, 1, 4).Draw(t, "labels"), ".")
		if !isSimpleHostName(name) {
			return
		}
		if parsed, err := parseWHATWG("https://" + name + "/"); err != nil || parsed.Host() != name {
			t.Fatalf("%q is parsed as %v, %v", name, parsed, err)
		}
	})
}

func TestNormalizedTailMatchesTheLibrary(t *testing.T) {
	part := rapid.SampledFrom([]string{"/", "/.", "/..", `\`, ".", "%2e", "/%2E", "%", "?", "#", "A", "é", " ^'\"`{|<"})
	rapid.Check(t, func(t *rapid.T) {
		tail := "/" + strings.Join(rapid.SliceOf(part).Draw(t, "parts"), "")
		got := "https://example.com" + normalizeTail(tail)
		want := browserURL("https://example.com" + tail)
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
