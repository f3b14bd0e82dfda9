package domains_test

import (
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestDNSAdviceNamesTheRecordThatFitsTheBaseURL(t *testing.T) {
	t.Parallel()
	for baseURL, want := range map[string]string{
		"https://sho.example:8443":   "a CNAME record to sho.example,",
		"http://203.0.113.5":         "an A record with the address 203.0.113.5.",
		"http://[2001:db8::5]:8080":  "an AAAA record with the address 2001:db8::5.",
		"http://localhost:8080":      "this server's address",
		"http://127.0.0.1:8080":      "this server's address",
		"https://brand.example:8443": "this server's address",
	} {
		s := servicetest.On(t, dbtest.Open(t), func(config *service.Config) {
			servicetest.Check(t, config.BaseURL.UnmarshalText([]byte(baseURL)))
		})
		if got := s.Domains.DNSAdvice(link.Domain{Name: "brand.example"}); !strings.Contains(got, want) {
			t.Errorf("with %s: %q lacks %q", baseURL, got, want)
		}
	}
}
