package dashboard

import (
	"net/url"
	"strconv"

	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/blocks"
)

// maxQuestionURLBytes bounds the URL in the query of the question whether to block it. The answer has that query twice,
// as it is also in the Referer, and must fit the server's limit on a request's head.
const maxQuestionURLBytes = 6000

func (d *Dashboard) showBlockedURLs(r *request) error {
	urls, err := d.Blocks.ListURLs(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("blocked_urls", newListPage(r, urls))
}

// findURLQuestion returns the path of the question whether to block the URL that was entered.
func (d *Dashboard) findURLQuestion(r *request) (string, error) {
	address := r.form.trimmed("host")
	coverage, err := d.Blocks.URLCoverage(r.principal, "host", address)
	if err != nil {
		return "", err
	}
	if coverage.Listed {
		return "", errs.Conflict("host", "is already blocked")
	}
	if len(url.QueryEscape(address)) > maxQuestionURLBytes {
		return "", errs.Invalid("host", "is too long for this page; block a shorter part of it, such as its path, "+
			"or use the command “atajo block add”")
	}
	query := url.Values{}
	setParams(query, "url", address, "back", r.returnPath(""))
	return withQuery(blockedURLsPath+"/add", query), nil
}

func (d *Dashboard) askToBlockURL(r *request) error {
	coverage, err := d.Blocks.URLCoverage(r.principal, "url", r.http.URL.Query().Get("url"))
	if err != nil {
		return err
	}
	if coverage.Listed {
		return r.redirect(r.returnPath(blockedURLsPath), coverage.DescribeAddition())
	}
	page := confirmPage{
		Icon:       "block",
		Title:      "Block " + blocks.Name(coverage.Block) + "?",
		Button:     "Block the URL",
		CancelPath: r.returnPath(blockedURLsPath),
	}
	if len(coverage.Others) > 0 {
		page.Text = coverage.DescribeOthers() + " A block of its own stops no further link, " +
			"but keeps the URL blocked if no other block remains."
		return r.render("confirm", page)
	}

	page.Affected, err = d.Blocks.CountBlockLinks(r.ctx, r.principal, coverage.Block)
	if err != nil {
		return err
	}
	page.Text = "This stops " + page.Affected.String() + ". The block covers the URL and what lies under its path, " +
		"however it is spelled, and new links there are refused. Nothing is deleted."
	page.Notes = d.Domains.DescribeIgnored(coverage.Block.Covers)
	return r.render("confirm", page)
}

func (d *Dashboard) blockURL(r *request) error {
	address := r.http.URL.Query().Get("url")
	before, err := d.Blocks.URLCoverage(r.principal, "url", address)
	if err != nil {
		return err
	}
	if _, err := d.Blocks.AddURL(r.ctx, r.principal, address); err != nil {
		return err
	}
	return r.redirect(r.returnPathUnless(blocksPath, blockedURLsPath), before.DescribeAddition())
}

func (d *Dashboard) unblockURL(r *request) error {
	id, err := strconv.ParseInt(r.http.PathValue("id"), 10, 64)
	if err != nil {
		return notFound(r)
	}
	removed, err := d.Blocks.RemoveURL(r.ctx, r.principal, id)
	if err != nil {
		return r.refuse(err, refusal{Title: "Nothing was unblocked", Back: r.backTo(blockedURLsPath, "blocked URLs")})
	}
	message, err := d.Blocks.DescribeURLRemoval(r.ctx, r.principal, removed)
	if err != nil {
		return err
	}
	return r.redirect(r.returnPath(blockedURLsPath), message)
}
