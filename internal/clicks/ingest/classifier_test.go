package ingest

import (
	"math/rand/v2"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"unsafe"

	"atajo/internal/core/click"
)

const instagram = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) " +
	"Mobile/21F79 Instagram 330.0.3.29.91 (iPhone14,3; iOS 17_5; en_US; en; scale=3.00; 1125x2436; 595323416)"

// allInBonn is a Locator that puts every address in Bonn.
type allInBonn struct{}

func (allInBonn) Country(netip.Addr) string { return "DE" }

func (allInBonn) Place(netip.Addr) (country, city string) { return "DE", "Bonn" }

// newClickMaker returns a function that takes a visit through a page and a classifier. The click is valid until the
// next call.
func newClickMaker(t *testing.T) func(Visit) click.Click {
	c, err := newClassifier(make([]byte, 32), allInBonn{})
	must(t, err)
	p := newPage().(*page)
	return func(v Visit) (result click.Click) {
		p.add(&v)
		p.drain(func(v *Visit) { result = c.classify(v) })
		return result
	}
}

func TestClickHasWhatTheVisitSays(t *testing.T) {
	got := newClickMaker(t)(Visit{
		At:             1_800_000_000,
		Micros:         999_999,
		Target:         "https://shop.example/b",
		UserAgent:      firefox,
		Referrer:       "https://news.example/today",
		AcceptLanguage: "pt-BR,en;q=0.5",
		Country:        "de",
		RawUTM:         click.RawUTM("utm_campaign=50%off&utm_source=caf%C3%A9+bar&utm_medium=qr"),
	})
	want := click.Click{
		At:       1_800_000_000,
		Micros:   999_999,
		Target:   "https://shop.example/b",
		Visitor:  got.Visitor,
		Referrer: "news.example",
		Country:  "DE",
		City:     "Bonn",
		Language: "pt",
		Browser:  "Firefox",
		System:   "Linux",
		Device:   "desktop",
		UTM:      click.UTM{Source: "café bar", Medium: "qr", Campaign: "50%off"},
	}
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestBotsClickHasItsTimeAndTarget(t *testing.T) {
	got := newClickMaker(t)(Visit{At: 5, Micros: 7, Target: "https://shop.example/b", UserAgent: "curl/8.5"})
	want := click.Click{At: 5, Micros: 7, Target: "https://shop.example/b", Bot: "curl"}
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestThereIsNoCityIfTheProxyNamesAnotherCountry(t *testing.T) {
	clickOf := newClickMaker(t)
	for header, want := range map[string]string{"": "DE Bonn", "DE": "DE Bonn", "nonsense": "DE Bonn", "FR": "FR "} {
		c := clickOf(Visit{UserAgent: firefox, Country: header})
		if got := c.Country + " " + c.City; got != want {
			t.Errorf("with the header %q, the place is %q; want %q", header, got, want)
		}
	}
}

func TestInAppBrowserCountsUnderItsAppUnlessItSendsAReferrer(t *testing.T) {
	clickOf := newClickMaker(t)
	for header, want := range map[string]string{"": "instagram.com", "https://blog.example/a": "blog.example"} {
		if got := clickOf(Visit{UserAgent: instagram, Referrer: header}).Referrer; got != want {
			t.Errorf("with the header %q, the referrer is %q; want %q", header, got, want)
		}
	}
}

func TestLongUTMValueCountsAsIfItWereNotTruncatedBeforeDecoding(t *testing.T) {
	clickOf := newClickMaker(t)
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("a%é€€😀😀😀😀😀")
	for range 2000 {
		value := make([]rune, random.IntN(2*click.MaxUTMBytes))
		for i := range value {
			value[i] = letters[random.IntN(len(letters))]
		}
		raw := url.QueryEscape(string(value))
		got := clickOf(Visit{UserAgent: firefox, RawUTM: click.UTM{Medium: raw}}).UTM.Medium
		if want := click.CleanUTM(string(value)); got != want {
			t.Fatalf("%s counts as %q; want %q", raw, got, want)
		}
	}
}

func TestPageOfTheLongestVisitsStaysWithinItsSize(t *testing.T) {
	long := strings.Repeat("x", 70_000)
	p := newPage().(*page)
	for !p.isFull() {
		p.add(&Visit{
			UserAgent:      long,
			Referrer:       long,
			AcceptLanguage: long,
			Country:        long,
			RawUTM:         click.UTM{Source: long, Medium: long, Campaign: long},
		})
	}
	if size := cap(p.text) + cap(p.visits)*int(unsafe.Sizeof(packedVisit{})); size > 128<<10 {
		t.Errorf("the page takes %d bytes", size)
	}
}
