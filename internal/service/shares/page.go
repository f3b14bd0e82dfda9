package shares

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/share"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/authz"
	"atajo/internal/service/stats"
)

// Page is a share that has been opened by its secret. Its exported fields are all that the reader may learn of it.
type Page struct {
	Name     string
	Tag      string // empty for the share of a link
	LinkName string // such as "go.example/sale"; empty for a tag, and if the code is a secret

	service *Service
	share   *share.Share
	link    *link.Link // nil for a tag
}

// Report is what the reader of a Page may see of the statistics. It has no targets, tags or whole links.
type Report struct {
	*stats.Report
	// TopLinks counts the clicks on a tag's most clicked links. The name is empty if the link's code is a secret.
	TopLinks []click.Count
}

// Open returns the page that has a secret. The error is share.ErrNotFound whenever the address does not work, whatever
// the cause.
func (s *Service) Open(ctx context.Context, secret string, from visitor.ClientAddress) (*Page, error) {
	for _, bucket := range s.visits.Buckets("share", from.Client, from.UntrustedProxy) {
		if err := take(ctx, bucket); err != nil {
			return nil, err
		}
	}
	opened, err := s.db.Shares.Identify(ctx, auth.HashSecret(secret))
	if err != nil {
		return nil, err
	}
	if authz.AuthorizeSharedPage(opened) != nil {
		return nil, share.ErrNotFound
	}
	page := &Page{Name: opened.Name, Tag: opened.Tag, service: s, share: opened}
	if opened.IsOfTag() {
		return page, nil
	}

	page.link, err = s.db.Links.FindByID(ctx, opened.LinkID)
	switch {
	case errors.Is(err, link.ErrNotFound):
		return nil, share.ErrNotFound
	case err != nil:
		return nil, err
	case page.link.Owner != opened.Owner.ID:
		return nil, share.ErrNotFound
	}
	page.LinkName = s.nameOf(page.link)
	return page, nil
}

func take(ctx context.Context, bucket ratelimit.Bucket) error {
	if wait := bucket.Take(ctx, 1); wait > 0 {
		return errs.RateLimited(wait, "this page is being opened too often; try again in %s",
			ratelimit.RoundUpToSeconds(wait))
	}
	return nil
}

// nameOf returns a link's short URL without its scheme, or "" if its code is a secret.
func (s *Service) nameOf(l *link.Link) string {
	if !share.MayShowCode(l) {
		return ""
	}
	return link.DisplayHost(s.config.Domains.NameOf(l)) + "/" + l.Code
}

// Report returns the page's figures for the range of a query, whose filter is not used.
func (p *Page) Report(ctx context.Context, query stats.Query) (Report, error) {
	s := p.service
	key := "share:" + strconv.FormatInt(p.share.ID, 10)
	if err := take(ctx, s.reports.Bucket(key)); err != nil {
		return Report{}, err
	}
	if !s.readers.Acquire(ctx, key) {
		return Report{}, errs.Unavailable("too many people are opening this page at once; try again in a moment")
	}
	defer s.readers.Release(key)

	if p.link != nil {
		return p.reportOfLink(ctx, query)
	}
	return p.reportOfTag(ctx, query)
}

func (p *Page) reportOfLink(ctx context.Context, query stats.Query) (Report, error) {
	figures, err := p.service.config.Stats.OfSharedLink(ctx, p.link, query)
	if err != nil {
		return Report{}, err
	}
	if p.link.Opts().HasAccessControl() {
		removeUTM(figures)
	}
	return Report{Report: figures}, nil
}

func (p *Page) reportOfTag(ctx context.Context, query stats.Query) (Report, error) {
	s := p.service
	figures, err := s.config.Stats.OfSharedTag(ctx, p.share.Owner.ID, p.share.Tag, query)
	if err != nil {
		return Report{}, err
	}
	report := Report{Report: figures}
	for _, top := range figures.Links {
		report.TopLinks = append(report.TopLinks, click.Count{Name: s.nameOf(top.Link), Clicks: top.InRange})
	}
	figures.Links = nil

	if !hasUTM(figures) {
		return report, nil
	}
	hasAccessControl, err := s.db.Shares.TagHasAccessControl(ctx, p.share.Owner.ID, p.share.Tag)
	if err != nil {
		return Report{}, err
	}
	if hasAccessControl {
		removeUTM(figures)
	}
	return report, nil
}

func hasUTM(figures *stats.Report) bool {
	isValue := func(count click.Count) bool { return count.Name != stats.None }
	return slices.ContainsFunc(slices.Concat(figures.UTMSources, figures.UTMMediums, figures.UTMCampaigns), isValue)
}

// removeUTM is for links whose targets must stay secret. The UTM values of a click may be a part of its target.
func removeUTM(figures *stats.Report) {
	figures.UTMSources = nil
	figures.UTMMediums = nil
	figures.UTMCampaigns = nil
}
