package blocks

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/net/publicsuffix"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// maxNamedHosts is the most hosts that a message lists by name.
const maxNamedHosts = 3

// Coverage says how the current blocks bear on a host.
type Coverage struct {
	Host     string   // in its stored form
	Listed   bool     // The host has a block of its own.
	Wider    []string // the blocked hosts of which it is a subdomain, closest first
	Narrower []string // its subdomains that have blocks of their own, by name
}

// Coverage returns how the current blocks bear on a host, which need not be blocked.
func (s *Service) Coverage(p auth.Principal, host string) (Coverage, error) {
	if err := authz.Authorize(p, authz.ManageBlocks); err != nil {
		return Coverage{}, err
	}
	host, err := parseHost(host)
	if err != nil {
		return Coverage{}, err
	}
	policy := s.caches.Policy()
	coverage := Coverage{Host: host, Listed: policy.Blocked[host], Wider: s.Wider(host)}
	for blocked := range policy.Blocked {
		if strings.HasSuffix(blocked, "."+host) {
			coverage.Narrower = append(coverage.Narrower, blocked)
		}
	}
	slices.Sort(coverage.Narrower)
	return coverage, nil
}

// Wider returns Coverage.Wider for a host in its stored form. It checks no permission.
func (s *Service) Wider(host string) []string {
	blocked := s.caches.Policy().Blocked
	var wider []string
	for i := range len(host) {
		if host[i] == '.' && blocked[host[i+1:]] {
			wider = append(wider, host[i+1:])
		}
	}
	return wider
}

// Stops reports whether a block covers a URL, which may lack its scheme. It checks no permission.
func (s *Service) Stops(url string) bool {
	target, err := link.ParseTarget("", link.WithScheme(url))
	return err == nil && s.caches.Policy().Blocks(target.URL)
}

// CountLinks counts the links that a block of the host stops, whether or not there is one.
func (s *Service) CountLinks(ctx context.Context, p auth.Principal, host string) (link.Count, error) {
	coverage, err := s.Coverage(p, host)
	if err != nil {
		return link.Count{}, err
	}
	return s.db.Links.CountAffected(ctx, sqldb.CountQuery{
		Owners:  auth.AllOwners(),
		LeadsTo: coverage.Includes,
		Host:    coverage.Host,
		Policy:  s.caches.Policy(),
	}), nil
}

// Includes reports whether a block of the host covers a stored URL.
func (c Coverage) Includes(url string) bool {
	only := link.Policy{Blocked: map[string]bool{c.Host: true}}
	return only.Blocks(url)
}

// SuffixWarning returns a warning if the host is a public suffix, such as "com" or "github.io", under which the
// sites of unrelated owners are registered. For any other host it returns "".
func (c Coverage) SuffixWarning() string {
	_, err := netip.ParseAddr(strings.Trim(c.Host, "[]"))
	isAddress := err == nil
	suffix, _ := publicsuffix.PublicSuffix(c.Host)
	if suffix != c.Host || isAddress || c.Host == "localhost" {
		return ""
	}
	return fmt.Sprintf("%[1]s is a public suffix, not one site. "+
		"The block covers every site whose name ends in .%[1]s, whoever owns it.", link.DisplayHost(c.Host))
}

// DescribeWider names the wider blocks in a sentence. It returns "" if there is none.
func (c Coverage) DescribeWider() string {
	if len(c.Wider) == 0 {
		return ""
	}
	return "It is already covered by " + nameBlocks(c.Wider) + "."
}

// DescribeAddition says what blocking the host changes, for a Coverage from before the block.
func (c Coverage) DescribeAddition() string {
	name := link.DisplayHostWithASCII(c.Host)
	if c.Listed {
		return name + " is already blocked."
	}
	return strings.TrimSpace("Blocked " + name + " and its subdomains. " + c.DescribeWider())
}

// DescribeRemoval says what has become of a host and its links, after Remove has ended its block.
func (s *Service) DescribeRemoval(ctx context.Context, p auth.Principal, host string) (string, error) {
	coverage, err := s.Coverage(p, host)
	if err != nil {
		return "", err
	}
	name := link.DisplayHostWithASCII(coverage.Host)
	if len(coverage.Wider) > 0 {
		wider := nameBlocks(coverage.Wider)
		return fmt.Sprintf("Removed the block of %s, but it is still covered by %s.", name, wider), nil
	}
	message := "Unblocked " + name + "."
	if len(coverage.Narrower) > 0 {
		message += " Parts of it are still covered by " + nameBlocks(coverage.Narrower) + "."
	}
	count, err := s.CountLinks(ctx, p, coverage.Host)
	return strings.TrimSpace(message + " " + count.DescribeResumed()), err
}

// nameBlocks returns a phrase such as "the blocks of a.example and b.example".
func nameBlocks(hosts []string) string {
	var names []string
	for _, host := range hosts[:min(len(hosts), maxNamedHosts)] {
		names = append(names, link.DisplayHostWithASCII(host))
	}
	if others := len(hosts) - len(names); others > 0 {
		names = append(names, fmt.Sprintf("%d more", others))
	}
	return "the " + english.PluralWord(len(hosts), "block", "") + " of " + english.WordSeries(names, "and")
}
