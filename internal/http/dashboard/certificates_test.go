package dashboard

import (
	"testing"
	"time"

	"atajo/internal/testutil/servicetest"
)

func TestDomainPagesFollowACertificateFromItsOrderToItsEnd(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := s.browserOf(s.Admin)
	b.open(domainsPath).submit("Add the domain", inputs{"name": otherDomain}).
		expectText("give it a CNAME record to " + servicetest.Domain)
	expect := func(isLive, hasButton bool, parts ...string) {
		t.Helper()
		const block = `[id="certificates-` + otherDomain + `"]`
		for _, path := range []string{domainsPath, domainPath(otherDomain)} {
			page := b.open(path).expect(200)
			contains(t, path, page.text(block), parts...)
			equal(t, path+" has the block", len(page.texts(block)) == 1, len(parts) > 0)
			equal(t, path+" refreshes", len(page.texts(block+"[data-live]")) == 1, isLive)
			equal(t, path+" has the button", len(page.texts(block+" button")) == 1, hasButton)
		}
	}
	expect(false, false)

	servicetest.EnableACME(t, s.DB)
	expect(true, false, "getting a certificate", "CNAME record")

	const markup = `<a href="https://bait.example">no such name</a>`
	servicetest.FailCertificate(t, s.DB, otherDomain, markup)
	expect(true, true, "no certificate", "found no address", "The next attempt is on", markup)
	failed := b.open(domainPath(otherDomain))
	failed.submit("Try again now", nil).expectPath(domainPath(otherDomain)).expectText("Trying again now.")
	stale := b.open(domainPath(otherDomain))

	servicetest.IssueCertificate(t, s.DB, otherDomain, time.Now().AddDate(0, 0, 80))
	expect(false, false, "HTTPS", "From "+servicetest.CertificateIssuer, "It renews by itself.")
	stale.submit("Try again now", nil).expect(409).expectText("has a valid certificate")

	servicetest.FailCertificate(t, s.DB, "www."+otherDomain, "no such name")
	expect(true, true, "HTTPS", "For www."+otherDomain)

	servicetest.IssueCertificate(t, s.DB, otherDomain, time.Now().AddDate(0, 0, -1))
	expect(true, true, "certificate expired", "No server has renewed")
}
