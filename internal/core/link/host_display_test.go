package link

import "testing"

func TestDisplayHostDecodesOnlyNamesThatLeadBackToTheSameHost(t *testing.T) {
	for name, want := range map[string]string{
		"go.example":                    "go.example",
		"[::1]:8080":                    "[::1]:8080",
		"xn--bcher-kva.example":         "bücher.example",
		"go.xn--bcher-kva.example:8443": "go.bücher.example:8443",
		"xn--e1afmkfd.xn--p1ai":         "пример.рф",
		"xn--strae-oqa.example":         "straße.example",
		"xn--shop-.example":             "xn--shop-.example", // It would read as shop.example.
		"xn--a.example":                 "xn--a.example",     // It decodes to a control character.
		"xn--.example":                  "xn--.example",
	} {
		if got := DisplayHost(name); got != want {
			t.Errorf("DisplayHost(%q) = %q, want %q", name, got, want)
		}
	}
}
