package redirect

import (
	"net/url"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func FuzzAppendUnescaped(f *testing.F) {
	for _, seed := range []string{"a%2Fb+c", "50%", "%4", "%41", "%+1%zz%%41", "é\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if want, err := url.PathUnescape(path); err == nil && string(appendUnescaped(nil, path)) != want {
			t.Errorf("got %+q, and net/url %+q", appendUnescaped(nil, path), want)
		}
		if got := string(appendUnescaped(nil, link.EscapeCode(path))); got != path {
			t.Errorf("escaped, the code arrives as %+q", got)
		}
	})
}

// A path must find the link if it spells the alias, and else be plainly not found.
func FuzzVisit(f *testing.F) {
	for _, seed := range []string{"Docs/Café", "docs%2Fcaf%C3%A9).", "docs/cafe\u0301/", "docs/x/../café", "/docs/café", "%00", "%ff", "docs/café+"} {
		f.Add(seed)
	}
	const alias, target = "Docs/Café", "https://shop.example/docs"
	l := dbtest.NewLink(link.Alias, alias)
	l.URL = target
	s, logged := newServer(f, l)
	f.Fuzz(func(t *testing.T, path string) {
		if len(path) > 1000 || link.Reserved(path) || path == "" || strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || r == 0x7f || r == '?' || r == '#' }) {
			return
		}
		code := link.TrimPunctuation(string(appendUnescaped(nil, path)))
		want, location := 404, ""
		if link.Fold(code) == link.Fold(alias) {
			want, location = 302, target
		} else if previewed, ok := strings.CutSuffix(code, "+"); ok && link.Fold(link.TrimPunctuation(previewed)) == link.Fold(alias) {
			want = 200
		}
		got := get(t, s, "127.0.0.1", "/"+path)
		if got.StatusCode() != want || string(got.Header.Peek("Location")) != location {
			t.Errorf("got %d to %q, want %d\n%s", got.StatusCode(), got.Header.Peek("Location"), want, logged)
		}
	})
}
