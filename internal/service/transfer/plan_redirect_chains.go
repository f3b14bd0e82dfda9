package transfer

import (
	"maps"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

const (
	targetedCodesBytes = 4 << 20
	maxChainHops       = 20
	// goLinksHost is the host of an intranet's go links, such as http://go/wiki.
	goLinksHost = "go"
)

// redirectChains finds the links whose target is the short URL of another link in the same import. Atajo rejects a
// target on its own domains, so such a link is given the final target of the chain instead.
//
// Memory must not grow with the size of the files. So one pass collects the codes in the targets in a Bloom
// filter (noteChainTarget), and a second keeps only the links that the filter may contain (collectChainHops). The
// last pass then follows the chains (collapseChain).
type redirectChains struct {
	targetedCodes bloomFilter          // case-folded
	hops          map[address]chainHop // The code of a case-insensitive link is case-folded.
}

// chainHop is a link that another link may redirect to.
type chainHop struct {
	host       string
	target     string
	anyCase    bool
	restricted bool // Copying its target to another link would bypass its restrictions.
}

func newRedirectChains() redirectChains {
	return redirectChains{targetedCodes: newBloomFilter(targetedCodesBytes), hops: map[address]chainHop{}}
}

// find returns the link that a visit to an address would reach.
func (c *redirectChains) find(a address) (chainHop, bool) {
	if hop, ok := c.hops[a]; ok {
		return hop, true
	}
	a.code = link.Fold(a.code)
	hop, ok := c.hops[a]
	return hop, ok && hop.anyCase
}

// hostSet is a set of hosts. If it has overflowed, it is taken to contain every host.
type hostSet struct {
	hosts      map[string]bool
	overflowed bool
}

func (s hostSet) mayContain(host string) bool { return s.overflowed || s.hosts[host] }

// collectShortHosts returns the hosts on which the imported links were visited, or will be. The empty host stands
// for a bare path.
func (r *importRun) collectShortHosts() hostSet {
	set := hostSet{hosts: map[string]bool{"": true, goLinksHost: true}}
	for _, domain := range r.importer.DomainNames() {
		set.hosts[domain] = true
	}
	for _, t := range r.tables {
		for _, c := range t.columnsFor(fieldShortURL, fieldCustomURLs, fieldDomain) {
			maps.Copy(set.hosts, c.hosts)
			if c.overflowHosts != nil {
				set.overflowed = true
			}
		}
	}
	return set
}

// mayHaveChains reports whether any target in a foreign table may be on one of the short hosts. It uses only what
// the first pass has collected, which spares most imports the extra passes.
func (r *importRun) mayHaveChains(shortHosts hostSet) bool {
	for _, t := range r.tables {
		if t.isNative() || t.skipped || !t.hasAddresses() {
			continue
		}
		for _, c := range t.columnsByField[fieldTarget] {
			if shortHosts.overflowed {
				return true
			}
			for host := range shortHosts.hosts {
				if c.hosts[host] || c.overflowHosts.mayContain(host) {
					return true
				}
			}
		}
	}
	return false
}

// targetAsAddress parses a target as if it were a short URL. A target that is a bare path is on baseHost.
func (r *importRun) targetAsAddress(target, baseHost string) (address, bool) {
	if !isPath(target) && !sheet.IsURL(target) {
		return address{}, false
	}
	a, err := parseAddress(strings.TrimSuffix(target, link.PathPlaceholder), fieldShortURL)
	if err != nil || a.forwardsPath {
		return address{}, false
	}
	if isPath(target) {
		a.host = baseHost
	}
	return address{host: r.canonicalHost(a.host), code: r.stripPrefix(a.code)}, true
}

// canonicalHost returns "" for each name of the default domain, since that is the host of a row that names none.
func (r *importRun) canonicalHost(host string) string {
	if host == r.defaultDomain || host == goLinksHost {
		return ""
	}
	return host
}

// noteChainTarget reports whether a row's target may be another link of the import. If so, it notes that code.
func (r *importRun) noteChainTarget(row parsedRow, shortHosts hostSet) bool {
	if !row.hasForeignLinks() {
		return false
	}
	a, ok := r.targetAsAddress(row.records[0].URL, row.sourceHosts[0])
	if !ok || !shortHosts.mayContain(a.host) {
		return false
	}
	r.chains.targetedCodes.add(link.Fold(a.code))
	return true
}

// collectChainHops keeps those links of a row that some target may refer to. Each can then be found on the host that
// the file gives, and on the domain that it is imported to. If two links have the same address, the first is kept.
func (r *importRun) collectChainHops(row parsedRow) {
	if !row.hasForeignLinks() {
		return
	}
	for i, record := range row.records {
		if record.Code == "" || !r.chains.targetedCodes.mayContain(link.Fold(record.Code)) {
			continue
		}
		hop := chainHop{
			host:       row.sourceHosts[i],
			target:     record.URL,
			anyCase:    record.Kind == link.Alias,
			restricted: isRestricted(record),
		}
		code := record.Code
		if hop.anyCase {
			code = link.Fold(code)
		}
		for _, host := range []string{hop.host, record.Domain} {
			key := address{host: r.canonicalHost(host), code: code}
			if _, exists := r.chains.hops[key]; !exists {
				r.chains.hops[key] = hop
			}
		}
	}
}

// isRestricted reports whether a link does anything but send every visitor to its target, now and in the future.
func isRestricted(record *importer.Record) bool {
	o := record.Options
	return record.Disabled || record.Locked || !record.ExpiresAt.IsZero() || !o.DeleteAt.IsZero() ||
		!o.StartsAt.IsZero() || o.HasAccessControl() || o.HasRulesOrSplit() || !o.UTM.IsZero()
}

// collapseChain replaces a row's target with the final target, if it is the start of a chain.
func (r *importRun) collapseChain(row *parsedRow) {
	if len(r.chains.hops) == 0 || !row.hasForeignLinks() {
		return
	}
	original := row.records[0].URL
	final := r.finalTarget(original, row.sourceHosts[0])
	if final == original {
		return
	}
	if !row.records[0].Options.ForwardPath {
		final = link.WithoutPathPlaceholder(final)
	}
	for _, record := range row.records {
		record.URL = final
		record.URLInFile = original
	}
	row.noteChange("%.200s is a link in this import, so this one leads straight to %.200s", original, final)
}

// finalTarget follows the chain that starts at the target of a link on the given host. It returns the target
// unchanged if the chain is too long, as a loop is, or passes through a restricted link.
func (r *importRun) finalTarget(target, host string) string {
	current := chainHop{host: host, target: target}
	for hops := 0; ; hops++ {
		a, ok := r.targetAsAddress(current.target, current.host)
		if !ok {
			return current.target
		}
		next, ok := r.chains.find(a)
		if !ok {
			return current.target
		}
		if next.restricted || hops == maxChainHops {
			return target
		}
		current = next
	}
}
