package link

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"atajo/internal/core/errs"
)

// BlockShards is the number of shards into which a blocklist is cut, in the database and in memory.
const BlockShards = 4096

// Block is the stored form of a blocked host or URL. It is printable ASCII without spaces.
//
//   - "spam.example" blocks a host and its subdomains.
//   - "sites.example/a/b" blocks a URL and the paths below it, on that host and on its "www.".
//   - "sites.example/a?id=1&v=2" does so only for targets that have both parameters, among any others.
//
// The scheme and the port make no difference. block_address.go says which spellings count as the same.
type Block string

// BlockMatch is a block that stops a target.
type BlockMatch struct {
	Block Block
	List  string // the blocklist that has it, or "" for a single block
}

// String names the block for a person.
func (m BlockMatch) String() string {
	name := string(m.Block)
	if !m.Block.IsURL() {
		name = DisplayHostWithASCII(name)
	}
	if m.List == "" {
		return name
	}
	return name + " in the blocklist " + m.List
}

// ParseBlockedHost parses a host name or an IP address. It also accepts "*.example.com", since a block covers
// subdomains. Any error is an Invalid error for the given field.
func ParseBlockedHost(field, raw string) (Block, error) {
	parsed, err := ParseHost(field, strings.TrimPrefix(strings.TrimSpace(raw), "*."))
	return Block(parsed.Host), err
}

// ParseBlockedURL parses an http or https URL, which may lack its scheme. Any error is an Invalid error for the given
// field.
func ParseBlockedURL(field, raw string) (Block, error) {
	if network, err := netip.ParsePrefix(strings.TrimSpace(raw)); err == nil && network == network.Masked() {
		return "", errs.Invalid(field, "%s is a network, and only single addresses can be blocked; "+
			"if you mean a URL, begin it with http://", network)
	}
	target, err := ParseReportedURL(field, raw)
	if err != nil {
		return "", err
	}
	if strings.Contains(target.Host, "*") {
		return "", errs.Invalid(field, "%q has a *, but a blocked URL is on one host; name that, or block the "+
			"whole host, which includes its subdomains", excerpt(target.Host))
	}
	host := hostOfURLBlocks(strings.TrimRight(target.Host, "."))
	if host == "" || len(host) > maxDNSNameBytes {
		return "", errs.Invalid(field, "%q is not a host name", excerpt(target.Host))
	}
	if strings.HasSuffix(target.URL, "/*") {
		return "", errs.Invalid(field, "%q has a wildcard; leave it out, since a block covers what lies under it, "+
			"or write %%2A for a real *", excerpt(raw))
	}

	_, afterScheme, _ := cutScheme(target.URL)
	_, authorityEnd := findAuthority(afterScheme)
	path, query, fragment := splitTail(afterScheme[authorityEnd:])
	segments := appendSegments(nil, path)

	// A fragment never reaches the server. But on the root it may be all that tells one page of a shared host from
	// another, as in "/#/page", and dropping it would block them all.
	if len(segments) > 0 {
		fragment = ""
	}
	parameters := slices.DeleteFunc(sortedParameters(query, narrowestRoute(fragment)), isTrackingParameter)
	return urlBlock(host, segments, parameters), nil
}

// ParseReportedURL is ParseTarget for a URL that was found elsewhere. It may lack its scheme, and may have the text and
// "@" before its host with which phishing disguises that.
func ParseReportedURL(field, raw string) (Target, error) {
	raw = WithScheme(strings.TrimSpace(raw))
	scheme, afterScheme, isWeb := cutScheme(raw)
	authority, end := findAuthority(afterScheme)
	if at := strings.LastIndexByte(authority, '@'); isWeb && at >= 0 {
		raw = scheme + authority[at+1:] + afterScheme[end:]
	}
	return ParseTarget(field, raw)
}

// isTrackingParameter reports whether a parameter only says where a visitor came from, and not which page is meant.
func isTrackingParameter(parameter string) bool { return strings.HasPrefix(parameter, "utm_") }

// urlBlock joins the normalized parts of a URL.
func urlBlock(host string, segments, parameters []string) Block {
	fragment := ""
	if len(parameters) > 0 && strings.HasPrefix(parameters[0], "#") {
		fragment, parameters = parameters[0], parameters[1:]
	}
	text := host + "/" + strings.Join(segments, "/")
	if len(parameters) > 0 {
		text += "?" + strings.Join(parameters, "&")
	}
	return Block(text + fragment)
}

// IsValid reports whether a text from outside is a block in its stored form. Parsing it again would not tell, since
// that may change a valid block: it takes off one more "www.", and limits a length that escapes have raised.
func (b Block) IsValid() bool {
	if !b.IsURL() {
		parsed, err := ParseBlockedHost("", string(b))
		return err == nil && parsed == b
	}
	const bytesPerEscape = 3
	if len(b) > bytesPerEscape*MaxTargetBytes {
		return false
	}
	host, segments, parameters := b.parts()
	root, err := ParseBlockedURL("", "https://"+host+"/")
	return err == nil && root.Host() == hostOfURLBlocks(host) && b == urlBlock(host, segments, parameters)
}

// IsURL reports whether the block is of a URL, and not of a whole host.
func (b Block) IsURL() bool { return strings.Contains(string(b), "/") }

// Host returns the host that the block is on.
func (b Block) Host() string { return cutAtAny(string(b), "/") }

// Shard returns the shard that holds the block. All blocks of a host are in the same one. Blocklists are stored by
// shard, so the result must never change.
func (b Block) Shard() int { return shardOfHost(b.Host()) }

func shardOfHost(host string) int { return int(xxhash.Sum64String(host) % BlockShards) }

// parts is the inverse of urlBlock.
func (b Block) parts() (host string, segments, parameters []string) {
	host = b.Host()
	path, query, fragment := splitTail(string(b)[len(host):])
	return host, appendSegments(nil, path), sortedParameters(query, narrowestRoute(fragment))
}

// Covers reports whether the block stops a target in its stored form.
func (b Block) Covers(target string) bool {
	blockedHost, blockedSegments, blockedParameters := b.parts()
	return anyAddress(target, func(host, tail string) bool {
		host = strings.ToLower(strings.TrimRight(host, "."))
		if !b.IsURL() {
			return host == blockedHost || strings.HasSuffix(host, "."+blockedHost)
		}
		if hostOfURLBlocks(host) != blockedHost {
			return false
		}
		path, query, fragment := splitTail(tail)
		segments := appendSegments(nil, path)
		parameters := sortedParameters(query, routesOf(fragment))
		isMissing := func(parameter string) bool {
			_, found := slices.BinarySearch(parameters, parameter)
			return !found
		}
		return len(segments) >= len(blockedSegments) &&
			slices.Equal(segments[:len(blockedSegments)], blockedSegments) &&
			!slices.ContainsFunc(blockedParameters, isMissing)
	})
}
