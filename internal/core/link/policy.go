package link

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"atajo/internal/core/errs"
)

// Domain is a host name under which links are visited.
type Domain struct {
	ID          int64
	Name        string // in the form of Target.Domain; the base URL names the default domain
	RootURL     string // where "/" leads; may be empty
	NotFoundURL string // where a visit goes instead of 404; may be empty
}

// Policy is the little that holds for all links: the domains, the blocked hosts
// and the suspended users. Each node keeps it whole in memory and checks links
// against it as they are used, so changing it invalidates no cache. A Policy is
// replaced, never changed.
type Policy struct {
	Version   int64 // rises with each change
	Default   *Domain
	Domains   map[string]*Domain // the others, by name
	Deleted   map[string]bool    // the names of domains that were deleted
	Blocked   map[string]bool    // hosts, in the form of Target.Host
	Suspended map[int64]bool     // user IDs
}

// maxHostBytes has room for any name in DNS, and a port.
const maxHostBytes = 264

// DomainOf returns the domain whose codes a Host header asks for. defaultHost is
// the host of the base URL, without a port.
//
// A domain also answers under "www.". Its other subdomains and deleted domains
// get nil, since their visitors must not reach the default domain's links of the
// same code. Any other host gets the default domain.
func (p *Policy) DomainOf(host, defaultHost string) *Domain {
	if len(p.Domains)+len(p.Deleted) == 0 || len(host) > maxHostBytes {
		return p.Default
	}
	name, port := splitPort(host)
	var room [maxHostBytes]byte
	whole := append(appendLower(room[:0], strings.TrimSuffix(name, ".")), port...)

	// The host itself, and then each of its parents.
	for start := 0; ; {
		withPort, bare := whole[start:], whole[start:len(whole)-len(port)]
		d := cmp.Or(p.Domains[string(withPort)], p.Domains[string(bare)]) // a proxy may use any port
		switch {
		case d != nil && (start == 0 || string(whole[:start]) == "www."):
			return d
		case d != nil:
			return nil
		case string(bare) == defaultHost:
			return p.Default
		case p.Deleted[string(withPort)] || p.Deleted[string(bare)]:
			return nil
		}
		dot := bytes.IndexByte(bare, '.')
		if dot < 0 {
			return p.Default
		}
		start += dot + 1
	}
}

// Registered returns the registered domain that answers under a name, or nil.
func (p *Policy) Registered(name string) *Domain {
	host, _ := splitPort(name)
	return cmp.Or(p.Domains[name], p.Domains[host])
}

// Host returns the host of a base URL, without its port.
func (b BaseURL) Host() string {
	host, _ := splitPort(b.Domain)
	return host
}

// splitPort leaves the colon with the port.
func splitPort(authority string) (host, port string) {
	if i := strings.LastIndexByte(authority, ':'); i > strings.LastIndexByte(authority, ']') {
		return authority[:i], authority[i:]
	}
	return authority, ""
}

// Blocks reports whether a stored target is on a blocked host, or a subdomain of one.
func (p *Policy) Blocks(target string) bool {
	if len(p.Blocked) == 0 {
		return false
	}
	_, rest, _ := cutScheme(target)
	authority, _ := findAuthority(rest)
	host, _ := splitPort(authority)
	host = strings.TrimRight(host, ".")
	var room [maxHostBytes]byte
	lower := appendLower(room[:0], host)
	for i := range lower {
		if (i == 0 || lower[i-1] == '.') && p.Blocked[string(lower[i:])] {
			return true
		}
	}
	return false
}

// Status is Route.Status, unless the policy stops the link. One blocked target
// stops all of a link.
func (p *Policy) Status(r *Route, now time.Time) Status {
	if len(p.Blocked) > 0 {
		for target := range r.Targets() {
			if p.Blocks(target) {
				return StatusBlocked
			}
		}
		if r.Options != nil && p.Blocks(r.Options.ExpiredURL) {
			return StatusBlocked
		}
	}
	if len(p.Suspended) > 0 && p.Suspended[r.Owner] {
		return StatusSuspended
	}
	return r.Status(now)
}

// ParseHost reads a host name or address, with or without a port. A URL that
// ends after its host is taken too, since people paste those.
func ParseHost(field, raw string) (Target, error) {
	_, rest, _ := cutScheme(strings.TrimSpace(raw))
	rest = strings.TrimSuffix(rest, "/")
	if rest == "" {
		return Target{}, errs.Invalid(field, "is required; give a host name such as go.example.com")
	}
	t, err := ParseTarget(field, "https://"+rest)
	if err != nil || strings.ContainsAny(rest, `/\?#`) || !plausibleHost(t.Host) {
		return Target{}, errs.Invalid(field, "%q is not a host name; write it as go.example.com, without a path or a *", excerpt(raw))
	}
	return t, nil
}

// plausibleHost is stricter than a browser, which takes "*" and empty labels.
func plausibleHost(host string) bool {
	if strings.HasPrefix(host, "[") {
		return true
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(host) <= 253
}
