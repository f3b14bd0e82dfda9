package link

import (
	"bytes"
	"cmp"
	"strings"
	"time"
)

// Policy holds the settings that apply to all links: the domains, the blocked
// hosts and the suspended users. It is small, so each node keeps all of it in
// memory, and checks a link against it whenever the link is used. A change to the
// policy therefore invalidates no cached link.
//
// A Policy is immutable. A change replaces it with a new one.
type Policy struct {
	Version   int64 // rises with each change
	Default   *Domain
	Domains   map[string]*Domain // all domains except the default one, by name
	Deleted   map[string]bool    // the names of the domains that were deleted
	Blocked   map[string]bool    // hosts, in the form of Target.Host
	Suspended map[int64]bool     // user IDs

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
	if len(p.Domains)+len(p.Deleted) == 0 || len(host) > maxHostBytes {
		return p.Default
	}
	// The host is normalized on the stack, because this runs for every redirect.
	var buf [maxHostBytes]byte
	name, port := splitPort(host)
	normalized := appendLowerASCII(buf[:0], strings.TrimSuffix(name, "."))
	normalized = append(normalized, port...)

	// Try the host itself and then each of its parents. The closest match decides.
	start := 0
	for {
		subdomain := normalized[:start]
		withPort := normalized[start:]
		withoutPort := withPort[:len(withPort)-len(port)]

		// A domain without a port matches on every port, because a proxy may use any.
		domain := cmp.Or(p.Domains[string(withPort)], p.Domains[string(withoutPort)])
		switch {
		case domain != nil && (len(subdomain) == 0 || string(subdomain) == "www."):
			return domain
		case domain != nil:
			return nil
		case string(withoutPort) == defaultHost:
			return p.Default
		case p.Deleted[string(withPort)] || p.Deleted[string(withoutPort)]:
			return nil
		}

		dot := bytes.IndexByte(withoutPort, '.')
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
	return cmp.Or(p.Domains[name], p.Domains[host])
}

// Blocks reports whether a target is on a blocked host or on a subdomain of one.
// target must be in the stored form that ParseTarget gives.
func (p *Policy) Blocks(target string) bool { return p.BlockedHost(target) != "" }

// BlockedHost returns the host for which Blocks is true, as the target has it, or "".
func (p *Policy) BlockedHost(target string) string {
	if len(p.Blocked) == 0 {
		return ""
	}
	return findHost(target, p.blocksHost)
}

func (p *Policy) blocksHost(host string) bool {
	var buf [maxHostBytes]byte
	lower := appendLowerASCII(buf[:0], strings.TrimRight(host, "."))
	for i := range lower {
		startsLabel := i == 0 || lower[i-1] == '.'
		if startsLabel && p.Blocked[string(lower[i:])] {
			return true
		}
	}
	return false
}

// Status returns the status of a link at the given time. It is StatusBlocked or
// StatusSuspended if the policy stops the link, and otherwise Route.Status. One
// blocked target stops the whole link, even for visitors who would go elsewhere.
func (p *Policy) Status(r *Route, now time.Time) Status {
	// Most installations block and suspend nothing. The length checks keep the
	// cost for those to a minimum.
	if len(p.Blocked) > 0 && r.FindURL(p.Blocks) != "" {
		return StatusBlocked
	}
	if len(p.Suspended) > 0 && p.Suspended[r.Owner] {
		return StatusSuspended
	}
	return r.Status(now)
}
