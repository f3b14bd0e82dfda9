//go:build linux

package harness

import (
	"testing"

	"atajo/bench/dataset"
)

func TestNginxMapDistinguishesCodesThatDifferOnlyInCase(t *testing.T) {
	got := nginxMap([]dataset.Link{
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
