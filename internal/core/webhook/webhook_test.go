package webhook_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/webhook"
)

func TestOnlyPublicAndListedAddressesArePermitted(t *testing.T) {
	var listed webhook.AllowList
	if err := listed.UnmarshalText([]byte("10.1.0.0/16, ::1")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		addresses           string
		byDefault, ifListed bool
	}{
		{"8.8.8.8 100.128.0.1 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1", true, true},
		{"10.1.2.3 ::ffff:10.1.2.3 ::1 ::1%lo", false, true},
		{"0.0.0.0 0.1.2.3 127.0.0.1 10.2.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1", false, false},
		{"192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255", false, false},
		{":: fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 2001::1 2001:db8::1", false, false},
		{"::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a01:203 64:ff9b:1::808:808 2002:a9fe:a9fe::1", false, false},
	} {
		for text := range strings.FieldsSeq(c.addresses) {
			address := netip.MustParseAddr(text)
			byDefault, ifListed := webhook.AllowList{}.Permits(address), listed.Permits(address)
			if byDefault != c.byDefault || ifListed != c.ifListed {
				t.Errorf("%s: permitted by default = %t, and with the list = %t", text, byDefault, ifListed)
			}
		}
	}
}

func TestAURLIsRefusedWithItsCause(t *testing.T) {
	for url, want := range map[string]string{
		"https://user:token@example.com:8443/a?b=c": "",
		"http://127.0.0.1:8080/":                    "--webhook-allow",
		"http://[::ffff:10.0.0.1]/":                 "--webhook-allow",
		"http://LOCALHOST./":                        "--webhook-allow",
		"":                                          "http or https",
		"example.com/hooks":                         "http or https",
		"ftp://example.com/":                        "http or https",
		"https://example.com/\x00":                  "http or https",
		"https://example.com:65536/":                "port",
		"https://example.com/#a":                    "never sent",
		"https://example.com/" + strings.Repeat("a", 2048): "longer",
	} {
		err := webhook.AllowList{}.CheckURL(url)
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%.60q: got %v, want %q", url, err, want)
		}
	}
}

func TestRetriesBackOffFromASecondAndEndAfterADay(t *testing.T) {
	start := time.Unix(1e9, 0)
	now := start
	var failure webhook.Failure
	for want := time.Second; ; want = min(2*want, time.Hour) {
		failure = failure.After(now, "down", 0)
		if failure.IsFinal {
			break
		}
		if got := failure.RetryAt.Sub(now); got != want {
			t.Fatalf("pause %d is %s, want %s", failure.Attempts, got, want)
		}
		now = failure.RetryAt
	}
	if lasted := now.Sub(start); lasted < 24*time.Hour || lasted > 25*time.Hour {
		t.Errorf("the retries ended after %s", lasted)
	}
	if got := (webhook.Failure{}).After(start, "busy", time.Minute).RetryAt.Sub(start); got != time.Minute {
		t.Errorf("the pause after Retry-After: 60 is %s", got)
	}
}
