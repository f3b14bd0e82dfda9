package link

import (
	"net/url"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestUTMReplacesItsParametersAndKeepsTheRestOfTheTarget(t *testing.T) {
	const page = "https://a.example/p"
	utm := UTM{Source: "news letter", Term: "a&b"}
	const added = "utm_source=news+letter&utm_term=a%26b"
	for target, want := range map[string]string{
		"":                                   "?" + added,
		"?":                                  "?" + added,
		"#top?utm_source=x":                  "?" + added + "#top?utm_source=x",
		"?b=%7e&&a&x=?":                      "?b=%7e&&a&x=?&" + added,
		"?a&":                                "?a&" + added,
		"?utm_source=old":                    "?" + added,
		"?utm_source&a=1&utm_source=2&b#top": "?a=1&b&" + added + "#top",
		"?utm%5fsource=old&%75tm%5Fterm=old": "?" + added,
		"?utm_medium=kept&utm_term=old":      "?utm_medium=kept&" + added,
		"?utm_source_platform=p&xutm_term=t": "?utm_source_platform=p&xutm_term=t&" + added,
		"?next=/a?utm_source=x&UTM_TERM=t":   "?next=/a?utm_source=x&UTM_TERM=t&" + added,
	} {
		if got := utm.AddTo(page + target); got != page+want {
			t.Errorf("%q gives %q; want %q", target, got, page+want)
		}
		if got := (UTM{}).AddTo(page + target); got != page+target {
			t.Errorf("without values, %q gives %q", target, got)
		}
	}
}

func TestForwardedQueryWinsOverUTM(t *testing.T) {
	const target = "https://a.example/?utm_source=old&a=1#top"
	utm := UTM{Source: "link", Medium: "mail"}
	for _, c := range []struct {
		forward     bool
		query, want string
	}{
		{false, "utm_source=visit", "a=1&utm_source=link&utm_medium=mail"},
		{true, "", "a=1&utm_source=link&utm_medium=mail"},
		{true, "b=2 #", "a=1&utm_source=link&utm_medium=mail&b=2%20%23"},
		{true, "b&utm_source=visit", "a=1&utm_medium=mail&b&utm_source=visit"},
		{true, "utm%5Fmedium=&utm_source", "a=1&utm%5Fmedium=&utm_source"},
	} {
		options := Options{UTM: utm, ForwardQuery: c.forward}
		got := string(options.AppendLocation([]byte(">"), target, c.query))
		if want := ">https://a.example/?" + c.want + "#top"; got != want {
			t.Errorf("%q gives %q; want %q", c.query, got, want)
		}
	}
}

func TestAnyUTMValueArrivesOnceAndUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := string(rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "value"))
		address := UTM{Campaign: value}.AddTo("https://a.example/?utm_campaign=old#top")
		parsed, err := url.Parse(address)
		if err != nil || !isPrintableASCII(address) || parsed.Fragment != "top" {
			t.Fatalf("%q is not a safe address: %v", address, err)
		}
		if got := parsed.Query()["utm_campaign"]; !slices.Equal(got, []string{value}) {
			t.Fatalf("%q carries %q; want %q", address, got, value)
		}
	})
}

func TestAppendLocationDoesNotAllocate(t *testing.T) {
	options := Options{UTM: UTM{Source: "año", Medium: "a b"}, ForwardQuery: true}
	buffer := make([]byte, 0, 200)
	allocations := testing.AllocsPerRun(10, func() {
		buffer = options.AppendLocation(buffer[:0], "https://a.example/?utm%5Fsource=x&%zz#top", "utm_medium=m&%")
	})
	if allocations != 0 {
		t.Errorf("got %v allocations; want none", allocations)
	}
}
