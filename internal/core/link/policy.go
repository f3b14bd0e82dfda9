package link

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unsafe"

	"atajo/internal/lib/cowmap"
)

// Policy holds the settings that apply to all links: the domains, the blocks and
// the suspended users. Each node keeps all of it in memory, and checks a link
// against it whenever the link is used. A change to the policy therefore
// invalidates no cached link.
//
// A Policy that is shared must not be modified. A change is made on a shallow copy,
// which shares all that stays the same, and so costs only what it changes.
type Policy struct {
	Version int64 // rises with each change
	// Nonce is random. It tells this version from one with the same number that a restore has lost.
	Nonce int64

	Default   *Domain
	Domains   cowmap.Map[string, *Domain] // all domains except the default one, by name
	Deleted   cowmap.Map[string, bool]    // the names of the domains that were deleted
	Blocked   BlockSet
	Suspended cowmap.Map[int64, bool] // user IDs

	// redirects counts the URLs of all domains by the name of the domain that they lead to.
	redirects cowmap.Map[string, int]

	// FromExport exempts targets from CheckRepeatedScheme, and from
	// CheckPathPlaceholder unless their link forwards paths. It is set only on the
	// copy with which an Atajo export is imported, so that no link is lost.
	FromExport bool
}

// DomainOf returns the domain in which to look up the code of a request with the
// given Host header. defaultHost is the host of the base URL, without a port.
//
//   - A registered domain matches its own name, and that name after "www.".
//   - Any other subdomain of a registered domain gives nil, and so do a deleted
//     domain and its subdomains. Their visitors must not reach the link that has
//     the same code on the default domain.
//   - Any other host gives the default domain.
func (p *Policy) DomainOf(host, defaultHost string) *Domain {
	if p.Domains.Len()+p.Deleted.Len() == 0 || len(host) > maxHostBytes {
		return p.Default
	}
	// The host is normalized on the stack, because this runs for every redirect.
	var buf [maxHostBytes]byte
	name, port := splitPort(host)
	lower := appendLowerASCII(buf[:0], strings.TrimSuffix(name, "."))
	lower = append(lower, port...)
	normalized := unsafe.String(unsafe.SliceData(lower), len(lower))

	// Try the host itself and then each of its parents. The closest match decides.
	start := 0
	for {
		subdomain := normalized[:start]
		withPort := normalized[start:]
		withoutPort := withPort[:len(withPort)-len(port)]

		// A domain without a port matches on every port, because a proxy may use any.
		domain := cmp.Or(p.Domains.Get(withPort), p.Domains.Get(withoutPort))
		switch {
		case domain != nil && (subdomain == "" || subdomain == "www."):
			return domain
		case domain != nil:
			return nil
		case withoutPort == defaultHost:
			return p.Default
		case p.Deleted.Get(withPort) || p.Deleted.Get(withoutPort):
			return nil
		}

		dot := strings.IndexByte(withoutPort, '.')
		if dot < 0 {
			return p.Default
		}
		start += dot + 1
	}
}

// Registered returns the registered domain that has the given name, or else the
// one that has that name without its port. It returns nil if there is neither.
func (p *Policy) Registered(name string) *Domain {
	host, _ := splitPort(name)
	return cmp.Or(p.Domains.Get(name), p.Domains.Get(host))
}

// SetDomain adds a domain, or replaces the one that has its name.
func (p *Policy) SetDomain(d *Domain) {
	if d.ID == DefaultDomain {
		p.countRedirects(p.Default, -1)
		p.Default = d
	} else {
		p.countRedirects(p.Domains.Get(d.Name), -1)
		p.Domains = p.Domains.With(d.Name, d)
		p.Deleted = p.Deleted.Without(d.Name)
	}
	p.countRedirects(d, 1)
}

// DeleteDomain marks a name as that of a deleted domain.
func (p *Policy) DeleteDomain(name string) {
	p.countRedirects(p.Domains.Get(name), -1)
	p.Domains = p.Domains.Without(name)
	p.Deleted = p.Deleted.With(name, true)
}

// HasRedirectTo reports whether RedirectDomains has the name for any domain.
func (p *Policy) HasRedirectTo(name string) bool { return p.redirects.Get(name) > 0 }

// countRedirects adds to the counts of the URLs of a domain, which may be nil.
func (p *Policy) countRedirects(d *Domain, change int) {
	if d == nil {
		return
	}
	for _, name := range d.RedirectDomains() {
		p.redirects = p.redirects.With(name, p.redirects.Get(name)+change)
	}
}

// Blocks reports whether a block stops a target, which must be in the stored form that ParseTarget gives.
func (p *Policy) Blocks(target string) bool { return len(p.BlocksOf(target)) > 0 }

// BlocksOf returns the blocks that stop a target in its stored form.
func (p *Policy) BlocksOf(target string) []BlockMatch { return p.Blocked.appendMatches(nil, target) }

// BlocksOfRoute returns the blocks that stop any URL of a link, each once.
func (p *Policy) BlocksOfRoute(r *Route) []BlockMatch {
	var matches []BlockMatch
	r.FindURL(func(url string) bool {
		for _, match := range p.BlocksOf(url) {
			if !slices.Contains(matches, match) {
				matches = append(matches, match)
			}
		}
		return false
	})
	return matches
}

// Status returns the status of a link at the given time. It is StatusBlocked or
// StatusSuspended if the policy stops the link, and otherwise Route.Status. One
// blocked target stops the whole link, even for visitors who would go elsewhere.
func (p *Policy) Status(r *Route, now time.Time) Status {
	// Most installations block and suspend nothing. The length checks keep the
	// cost for those to a minimum.
	if !p.Blocked.IsEmpty() && r.FindURL(p.Blocks) != "" {
		return StatusBlocked
	}
	if p.Suspended.Len() > 0 && p.Suspended.Get(r.Owner) {
		return StatusSuspended
	}
	return r.Status(now)
}
