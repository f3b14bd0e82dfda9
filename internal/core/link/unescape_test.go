package link

import (
	"net/url"
	"testing"
)

func TestUnescapingLeavesStrayPercentSigns(t *testing.T) {
	for path, want := range map[string]string{
		"%41":   "A",
		"a%2fb": "a/b",
		"%2541": "%41",
		"a+b":   "a+b",
		"100%":  "100%",
		"%4":    "%4",
		"%zz":   "%zz",
		"%+1":   "%+1",
		"%%41":  "%A",
	} {
		if got := unescape(path); got != want {
			t.Errorf("%q unescapes to %q; want %q", path, got, want)
		}
	}
}

// Unescaping must agree with net/url on every path that net/url accepts, and must
// undo EscapeCode.
func FuzzAppendUnescaped(f *testing.F) {
	for _, seed := range []string{"a%2Fb+c", "50%", "%4", "%41", "%+1%zz%%41", "é\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if want, err := url.PathUnescape(path); err == nil && unescape(path) != want {
			t.Errorf("got %+q, and net/url gives %+q", unescape(path), want)
		}
		if got := unescape(EscapeCode(path)); got != path {
			t.Errorf("after escaping, the code arrives as %+q", got)
		}
	})
}
