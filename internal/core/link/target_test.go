package link

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEverydayTargetsKeepTheirMeaning(t *testing.T) {
	var cases []struct {
		Why, URL string
		Location *string
	}
	readJSON(t, "testdata/targets.json", &cases)
	for _, c := range cases {
		t.Run(c.Why, func(t *testing.T) {
			got, err := ParseTarget("url", c.URL)
			if c.Location == nil {
				checkInvalid(t, err, "url", "")
				return
			}
			if err != nil || got.URL != *c.Location {
				t.Errorf("got %q, %v; want %q", got.URL, err, *c.Location)
			}
		})
	}
}

func TestTargetHasTheBrowsersHostAndPort(t *testing.T) {
	const asGiven = ""
	for _, c := range []struct {
		raw, url, host string
		port           int
	}{
		{"HTTP://Example.COM", asGiven, "example.com", 80},
		{"https://example.com:443/a/../b", asGiven, "example.com", 443},
		{"https://example.com:080?q", asGiven, "example.com", 80},
		{"https://example.com:#top", asGiven, "example.com", 443},
		{"https://example.com:0/", asGiven, "example.com", 0},
		{"https://example.com./", asGiven, "example.com", 443},
		{"https://example.com/@me?to=a@b", asGiven, "example.com", 443},
		{"https://a_b-c.example", asGiven, "a_b-c.example", 443},
		{"https://XN--a.example", asGiven, "xn--a.example", 443},
		{"http://192.0.2.-1", asGiven, "192.0.2.-1", 80},
		{"http://[2001:DB8::1]:8080", asGiven, "[2001:db8::1]", 8080},
		{"http://[2001:db8:0::1]", "http://[2001:db8::1]/", "[2001:db8::1]", 80},
		{"http://0xC0.0.513", "http://192.0.2.1/", "192.0.2.1", 80},
		{"http://192.0.2.1.", "http://192.0.2.1/", "192.0.2.1", 80},
		{"https://ex%41mple.com", "https://example.com/", "example.com", 443},
		{"https://ｅxample。com。", "https://example.com./", "example.com", 443},
		{"https://a_b.faß.example", "https://a_b.xn--fa-hia.example/", "a_b.xn--fa-hia.example", 443},
		{"https:///example.com", "https://example.com/", "example.com", 443},
		{`https://example.com\@other.example`, "https://example.com/@other.example", "example.com", 443},
		{"HTTPS://Example.com:443/a^b", "https://example.com/a%5Eb", "example.com", 443},
		{"\u00A0\thttps://example.com\r\n", "https://example.com", "example.com", 443},
	} {
		want := Target{URL: c.url, Host: c.host, Port: c.port}
		if c.url == asGiven {
			want.URL = c.raw
		}
		if got, err := ParseTarget("url", c.raw); err != nil || got != want {
			t.Errorf("ParseTarget(%q) = %+v, %v; want %+v", c.raw, got, err, want)
		}
	}
}

func TestErrorForAnInvalidTargetNamesTheCause(t *testing.T) {
	long := strings.Repeat("a", 1000)
	for _, c := range []struct{ raw, hint string }{
		{" ", "is empty"},
		{"example.com/page", `did you mean "https://example.com/page"`},
		{"localhost:3000", `did you mean "https://localhost:3000"`},
		{"example.com/" + long, "did you mean"},
		{"http:example.com", "must begin with"},
		{"httpſ://example.com", "must begin with"},
		{"//example.com", "must begin with"},
		{"data:" + long, "must begin with"},
		{"https://", "no host"},
		{"https://:80/", "no host"},
		{"https://@example.com", "user name"},
		{"https:///me:secret@example.com", "user name"},
		{"https://example.com/a\tb", "U+0009"},
		{"https://example.com/\x00", "U+0000"},
		{"https://example.com/\x7F", "U+007F"},
		{"https://example.com/\u009B", "U+009B"},
		{"https://example.com/\xFF", "UTF-8"},
		{"https://example.com:65536", "invalid port"},
		{"https://example.com:http", "invalid port"},
		{"https://example.com /page", "not a valid host"},
		{"https://" + long + " b", "not a valid host"},
		{"https://%FF.example", "not a valid host"},
		{"https://%2541.example", "not a valid host"},
		{"https://%5B%3A%3A1%5D", "not a valid host"},
		{"https://[[2001:db8::1]]", "not a valid host"},
		{"https://+192.0.2.1", "not a valid host"},
		{"https://" + strings.Repeat("語", 2000), "host of 6000 bytes"},
	} {
		t.Run(excerpt(c.raw), func(t *testing.T) {
			_, err := ParseTarget("expiredUrl", c.raw)
			checkInvalid(t, err, "expiredUrl", c.hint)
		})
	}
}

func TestTargetLengthIsBoundedAsGivenAndAsStored(t *testing.T) {
	const prefix = "https://example.com/"
	longest := prefix + strings.Repeat("a", MaxTargetBytes-len(prefix))
	if got, err := ParseTarget("url", " "+longest+"\n"); err != nil || got.URL != longest {
		t.Errorf("the longest target came back with %d bytes, %v", len(got.URL), err)
	}
	_, err := ParseTarget("url", longest+"a")
	checkInvalid(t, err, "url", "32769 bytes")
	_, err = ParseTarget("url", longest[:MaxTargetBytes-2]+"é")
	checkInvalid(t, err, "url", "once percent-encoded")
}

func TestStoredTargetIsPrintableStableAndLeadsWhereTheInputDid(t *testing.T) {
	hostPart := rapid.SampledFrom([]string{
		"a", "B", "example", ".", "-", "_", "xn--", "ü", "。", "%41", "0x7", "1", ":8", "/", `\`, "[::1]", "{",
	})
	tail := rapid.StringOf(rapid.OneOf(rapid.RuneFrom([]rune(`/\?#%.2e ^'"@[é`)), rapid.Rune()))
	rapid.Check(t, func(t *rapid.T) {
		host := strings.Join(rapid.SliceOfN(hostPart, 1, 4).Draw(t, "host"), "")
		raw := "https://" + host + "/" + tail.Draw(t, "tail")
		got, err := ParseTarget("url", raw)
		if err != nil {
			return
		}
		if !isPrintableASCII(got.URL) {
			t.Fatalf("%q is not printable ASCII", got.URL)
		}
		if again, err := ParseTarget("url", got.URL); err != nil || again != got {
			t.Fatalf("%+v parsed again is %+v, %v", got, again, err)
		}
		before := browserURL(strings.TrimSpace(raw))
		after := browserURL(got.URL)
		if before != after {
			t.Fatalf("a browser opens %q for the input and %q for the stored form", before, after)
		}
	})
}

func BenchmarkParseTarget(b *testing.B) {
	for _, c := range []struct{ name, raw string }{
		{"kept", "https://shop.example/sale/spring?utm_source=newsletter&utm_medium=email"},
		{"rewritten", "https://bücher.example/städte/köln?utm_source=newsletter"},
		{"most segments", "https://example.com/é" + strings.Repeat("/", 32000)},
		{"most escapes", "https://example.com/é" + strings.Repeat("%", 32000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := ParseTarget("url", c.raw); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
