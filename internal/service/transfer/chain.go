package transfer

import (
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// chains gives a link to another row's short URL that row's target, since Atajo
// refuses a target on its own domains.
//
// Memory must not grow with the file, so one pass notes the codes that targets name
// in a Bloom filter, and a second keeps only the rows that the filter may hold.
type chains struct {
	wanted bloomFilter // of codes in folded case
	links  map[address]chainLink
}

// chainLink is a row that another one may lead to.
type chainLink struct {
	host, target string
	anyCase      bool
	restricted   bool // so its target must not be handed out
}

const (
	wantedBytes  = 4 << 20
	maxChainHops = 20
	goHost       = "go" // as in http://go/wiki
)

// shortHosts returns a test for the hosts on which the files' links were or will be
// visited, and whether any target may be on such a host.
func (r *run) shortHosts() (isShort func(host string) bool, hasChains bool) {
	hosts, incomplete := map[string]bool{"": true, goHost: true}, false
	for _, domain := range r.importer.DomainNames() {
		hosts[domain] = true
	}
	for _, t := range r.tables {
		for _, c := range t.with(fieldShortURL, fieldCustomURLs, fieldDomain) {
			incomplete = incomplete || c.moreHosts != nil
			for host := range c.hosts {
				hosts[host] = true
			}
		}
	}
	isShort = func(host string) bool { return incomplete || hosts[host] }
	for _, t := range r.tables {
		if t.own() || t.skipped || len(t.with(fieldCode, fieldShortURL, fieldCustomURLs)) == 0 {
			continue
		}
		for _, c := range t.fields[fieldTarget] {
			hasChains = hasChains || incomplete
			for host := range hosts {
				hasChains = hasChains || c.hosts[host] || c.moreHosts.mayHold(host)
			}
		}
	}
	return isShort, hasChains
}

// addressOfTarget returns the link that a target would be. A path is on the given host.
func (r *run) addressOfTarget(target, host string) (a address, ok bool) {
	if !isPath(target) && !sheet.IsURL(target) {
		return a, false
	}
	a, err := parseAddress(target, fieldShortURL)
	if isPath(target) {
		a.host = host
	}
	a.host = r.chainHost(a.host)
	a.code = r.stripPrefix(a.code)
	return a, err == nil && !a.forwardsPath
}

// chainHost spells the default domain as a row without a host does.
func (r *run) chainHost(host string) string {
	if host == r.defaultDomain || host == goHost {
		return ""
	}
	return host
}

// wantTarget reports whether a row's target may be another row, and notes it if so.
func (r *run) wantTarget(e entry, isShort func(string) bool) bool {
	if len(e.hosts) == 0 || len(e.records) == 0 {
		return false
	}
	a, ok := r.addressOfTarget(e.records[0].URL, e.hosts[0])
	if !ok || !isShort(a.host) {
		return false
	}
	r.chains.wanted.add(link.Fold(a.code))
	return true
}

// keepIfWanted remembers a row under its old address, and under its new one.
func (r *run) keepIfWanted(e entry) {
	for i, record := range e.records[:min(len(e.records), len(e.hosts))] {
		if record.Code == "" || !r.chains.wanted.mayHold(link.Fold(record.Code)) {
			continue
		}
		kept := chainLink{
			host: e.hosts[i], target: record.URL, anyCase: record.Kind == link.Alias, restricted: isRestricted(record),
		}
		code := record.Code
		if kept.anyCase {
			code = link.Fold(code)
		}
		for _, host := range []string{kept.host, record.Domain} {
			key := address{host: r.chainHost(host), code: code}
			if _, taken := r.chains.links[key]; !taken {
				r.chains.links[key] = kept
			}
		}
	}
}

func isRestricted(r *importer.Record) bool {
	o := r.Options
	return r.Disabled || r.Locked || !r.ExpiresAt.IsZero() || !o.StartsAt.IsZero() || o.MaxClicks > 0 || o.HasRulesOrSplit()
}

func (ch *chains) find(a address) (chainLink, bool) {
	if found, ok := ch.links[a]; ok {
		return found, true
	}
	a.code = link.Fold(a.code)
	found, ok := ch.links[a]
	return found, ok && found.anyCase
}

// followChain replaces a target that is another row's short URL. It leaves one that
// leads in a circle or to a restricted link.
func (r *run) followChain(e *entry) {
	if len(r.chains.links) == 0 || len(e.hosts) == 0 || len(e.records) == 0 {
		return
	}
	inFile := e.records[0].URL
	next := chainLink{host: e.hosts[0], target: inFile}
	for hops := 0; ; hops++ {
		a, isAddress := r.addressOfTarget(next.target, next.host)
		found, ok := r.chains.find(a)
		if !isAddress || !ok {
			break
		}
		if found.restricted || hops == maxChainHops {
			return
		}
		next = found
	}
	if next.target == inFile {
		return
	}
	for _, record := range e.records {
		record.URL, record.URLInFile = next.target, inFile
	}
	e.change("%.200s is a link in this import, so this one leads straight to %.200s", inFile, next.target)
}
