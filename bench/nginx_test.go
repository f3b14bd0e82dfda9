//go:build linux

package main

import "testing"

func TestNginxMapKeepsApartCodesThatDifferOnlyInCase(t *testing.T) {
	got := nginxMap([]link{
		{Code: "abC", URL: "https://a.example/"},
		{Code: "xyz", URL: "https://b.example/?a=1&b=2"},
		{Code: "Abc", URL: "https://c.example/"},
	})
	const want = `~^/abC$ "https://a.example/";
/xyz "https://b.example/?a=1&b=2";
~^/Abc$ "https://c.example/";
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
