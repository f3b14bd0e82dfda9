package reports

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"time"
	"unicode"

	"atajo/internal/core/abuse"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
)

// addressRate is the limit for one client. It lets a person report all links of a wave that has reached them.
func addressRate() ratelimit.Rate { return ratelimit.Rate{N: 100, Per: time.Hour} }

// nodeRate is the limit for all clients of a node together, which bounds the writes that they can cause.
func nodeRate() ratelimit.Rate { return ratelimit.Rate{N: 1200, Per: time.Minute} }

// Submission is what a visitor has sent with the form.
type Submission struct {
	Link, Reason string
	Host         string // the request's Host header, whose domain a bare code belongs to
	From         visitor.ClientAddress
}

// Submit stores a visitor's report. It needs no permission. Neither its result nor what it counts against the rate
// limits depends on whether the link exists.
func (s *Service) Submit(ctx context.Context, submission Submission) error {
	err := s.submit(ctx, submission)
	if errs.KindOf(err) == errs.KindRateLimited {
		s.rateLimited.Add(1)
	}
	return err
}

func (s *Service) submit(ctx context.Context, submission Submission) error {
	address, err := abuse.ParseAddress(submission.Link)
	if err != nil {
		return err
	}
	reason, err := abuse.ParseReason(submission.Reason)
	if err != nil {
		return err
	}
	host, code, err := s.splitAddress(address, submission.Host)
	if err != nil {
		return err
	}
	if err := s.takeToken(ctx, submission.From); err != nil {
		return err
	}
	route, err := s.findRoute(ctx, host, code)
	if err != nil {
		return err
	}
	if err := s.config.DB.Reports.Add(ctx, address, reason, route); err != nil {
		return err
	}
	s.noteChange()
	return nil
}

// takeToken counts a report against the limits. The node's comes last, so a client who is over its own uses none of it.
func (s *Service) takeToken(ctx context.Context, from visitor.ClientAddress) error {
	var costs []ratelimit.Cost
	for _, bucket := range s.addressLimit.Buckets("report", from.Client, from.UntrustedProxy) {
		costs = append(costs, ratelimit.Cost{Bucket: bucket, Tokens: 1})
	}
	costs = append(costs, ratelimit.Cost{Bucket: s.nodeLimit.Bucket("reports"), Tokens: 1})
	if _, wait := ratelimit.TakeAll(ctx, costs); wait > 0 {
		return errs.RateLimited(wait, "too many reports have come in; send this one again in %s",
			ratelimit.RoundUpToSeconds(wait))
	}
	return nil
}

// findRoute returns the link that a visit would reach, whether or not it is active. It returns nil if there is none.
func (s *Service) findRoute(ctx context.Context, host, code string) (*link.Route, error) {
	domain, isServed := s.config.Domains.Serving(host)
	match, err := resolve.Uncached(ctx, s.config.DB.Routes, domain.ID, code)
	if err != nil && !errors.Is(err, link.ErrNotFound) {
		return nil, err
	}
	if err != nil || !isServed || match.Route.Deleted {
		return nil, nil //nolint:nilerr,nilnil // A report about no link is stored too.
	}
	return match.Route, nil
}

// splitAddress returns the host and the decoded path that a visit to a pasted address would have. An address without a
// scheme is a bare code on askedHost, unless it begins with a host and a slash.
func (s *Service) splitAddress(address, askedHost string) (host, code string, err error) {
	rest, hasScheme := cutWebScheme(strings.TrimLeft(address, `<(["'“‘«`))
	name, path, hasPath := strings.Cut(withoutQuery(rest), "/")
	host, isOwn := s.ownHost(name, askedHost)
	switch {
	case isOwn && path == "" && (hasScheme || hasPath):
		return "", "", errs.Invalid("link", "has no code after its host; paste the whole short link")
	case isOwn && hasPath:
	case hasScheme || hasPath && looksLikeHost(name):
		return "", "", errs.Invalid("link",
			"is not an address of this service; paste the short link, and not the page that it leads to")
	default:
		host = askedHost
		path = strings.TrimPrefix(withoutQuery(address), "/")
	}
	return host, string(link.AppendUnescaped(nil, strings.TrimSpace(path))), nil
}

// looksLikeHost reports whether the first segment of an address is an IP address, or ends as a domain name does. That
// of a code such as "v1.2/notes" does neither.
func looksLikeHost(segment string) bool {
	name, _, _ := strings.Cut(strings.ReplaceAll(segment, "[.]", "."), ":")
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	dot := strings.LastIndexByte(name, '.')
	ending := name[dot+1:]
	isWord := len(ending) > 1 && !strings.ContainsFunc(ending, func(r rune) bool { return !unicode.IsLetter(r) })
	return dot > 0 && (isWord || strings.HasPrefix(ending, "xn--"))
}

// ownHost returns the normal form of a host, and whether it is known to lead to this service. A visit may arrive under
// any name, but "https://bank.example/login" must not count against the link "login".
func (s *Service) ownHost(name, askedHost string) (host string, isOwn bool) {
	parsed, err := link.ParseHost("", strings.ReplaceAll(name, "[.]", "."))
	if err != nil {
		return "", false
	}
	host = parsed.Domain()
	domain, isServed := s.config.Domains.Serving(host)
	if !isServed || domain.ID != link.DefaultDomain {
		return host, isServed
	}
	asked, _ := link.ParseHost("", askedHost) // A malformed one equals no host.
	baseHost := s.config.Domains.BaseURL().Host()
	return host, parsed.Host == asked.Host || parsed.Host == baseHost || parsed.Host == "www."+baseHost
}

// cutWebScheme removes "http://" or "https://" from the start of an address. It also knows "hxxp", which people who
// report abuse write, like "[.]" for a dot, so that nobody opens the address by accident.
func cutWebScheme(address string) (rest string, hasScheme bool) {
	scheme, rest, _ := strings.Cut(address, "//")
	switch strings.ToLower(scheme) {
	case "http:", "https:", "hxxp:", "hxxps:", "":
		return rest, true
	default:
		return address, false
	}
}

// withoutQuery returns an address without its query and its fragment.
func withoutQuery(address string) string {
	if i := strings.IndexAny(address, "?#"); i >= 0 {
		return address[:i]
	}
	return address
}
