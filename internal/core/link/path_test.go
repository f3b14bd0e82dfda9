package link

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyTheServicesOwnPathsAreReserved(t *testing.T) {
	for want, paths := range map[bool][]string{
		true: {
			"api", "api/", "api/links", "rest/v3", "-", "-/ready", ".well-known/x",
			"robots.txt", "favicon.ico", "yourls-api.php",
		},
		false: {"", "API", "apis", "a/api", "--", "admin", "health", "robots.txt/x", "Robots.txt"},
	} {
		for _, path := range paths {
			if got := Reserved(path); got != want {
				t.Errorf("Reserved(%q) = %v", path, got)
			}
		}
	}
}

func TestEscapeCodeEncodesOnlyWhatAPathCannotHold(t *testing.T) {
	for code, want := range map[string]string{
		"docs/Set-up_1.0~": "docs/Set-up_1.0~",
		"a+b@c(1)!":        "a+b@c(1)!",
		"café🎉":            "caf%C3%A9%F0%9F%8E%89",
		`a b?#%\[`:         "a%20b%3F%23%25%5C%5B",
	} {
		if got := EscapeCode(code); got != want {
			t.Errorf("EscapeCode(%q) = %q, want %q", code, got, want)
		}
	}
}

func TestAcceptedAliasReachesTheServerUnchanged(t *testing.T) {
	runes := rapid.RuneFrom([]rune("aZ09é語🎉-_.~/\u0301"))
	rapid.Check(t, func(t *rapid.T) {
		alias := rapid.StringOfN(runes, 1, 8, -1).Draw(t, "alias")
		if CheckAlias(alias) != nil {
			return
		}
		visit, err := url.Parse(browserURL("https://s.example/" + EscapeCode(alias)))
		if err != nil || visit.Path != "/"+alias || strings.HasSuffix(alias, "/") || Reserved(alias) {
			t.Fatalf("the visit is to %v, %v", visit, err)
		}
	})
}
