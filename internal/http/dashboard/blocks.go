package dashboard

import (
	"net/url"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/blocks"
)

// showBlocks lists the hosts that have a block of their own, or else searches all blocks.
func (d *Dashboard) showBlocks(r *request) error {
	if r.http.URL.Query().Get("q") != "" {
		return d.searchBlocks(r)
	}
	hosts, err := d.Blocks.List(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("blocks", newListPage(r, hosts))
}

func (d *Dashboard) searchBlocks(r *request) error {
	found, err := d.Blocks.Search(r.ctx, r.principal, r.http.URL.Query().Get("q"), r.pageRequest(paging.DefaultLimit))
	if errs.KindOf(err) == errs.KindInvalid {
		r.form.setError(r.recordError(err))
	} else if err != nil {
		return err
	}
	return r.render("block_search", newListPage(r, found))
}

// submitBlock returns the handler that checks the host or the URL that was entered, and leads to the question whether
// to block it. show is the handler of the page that has the form.
func (d *Dashboard) submitBlock(show handler) handler {
	return func(r *request) error {
		findQuestion := d.findHostQuestion
		if blocks.NamesURL(r.form.Get("host")) {
			findQuestion = d.findURLQuestion
		}
		path, err := findQuestion(r)
		if err != nil {
			return r.rejectForm(err, show)
		}
		return r.redirect(path, "")
	}
}

// findHostQuestion returns the path of the question whether to block the host that was entered.
func (d *Dashboard) findHostQuestion(r *request) (string, error) {
	coverage, err := d.Blocks.Coverage(r.principal, r.form.Get("host"))
	if err != nil {
		return "", err
	}
	if coverage.Listed {
		return "", errs.Conflict("host", "is already blocked")
	}
	return r.withBack(blocksPath + "/" + url.PathEscape(coverage.Host) + "/add"), nil
}

// returnPathUnless is returnPath, but does not go back to a page of the other list, on which a new block is not.
func (r *request) returnPathUnless(otherList, fallback string) string {
	path := r.returnPath(fallback)
	if strings.HasPrefix(path, otherList) {
		return fallback
	}
	return path
}

func (d *Dashboard) askToBlockHost(r *request) error {
	coverage, err := d.Blocks.Coverage(r.principal, r.http.PathValue("host"))
	if err != nil {
		return err
	}
	if coverage.Listed {
		return r.redirect(r.returnPath(blocksPath), coverage.DescribeAddition())
	}
	page := confirmPage{
		Icon:       "block",
		Title:      "Block " + link.DisplayHostWithASCII(coverage.Host) + "?",
		Warning:    coverage.SuffixWarning(),
		Button:     "Block the host",
		CancelPath: r.returnPath(blocksPath),
	}
	if len(coverage.Wider) > 0 {
		page.Text = coverage.DescribeWider() + " A block of its own stops no further link, " +
			"but keeps the host blocked if no wider block remains."
		return r.render("confirm", page)
	}

	page.Affected, err = d.Blocks.CountLinks(r.ctx, r.principal, coverage.Host)
	if err != nil {
		return err
	}
	page.Text = "This stops " + page.Affected.String() + ". The block covers the host and its subdomains, " +
		"on any port, and new links to them are refused. Nothing is deleted."
	page.Notes = d.Domains.DescribeIgnored(coverage.Includes)
	return r.render("confirm", page)
}

func (d *Dashboard) blockHost(r *request) error {
	before, err := d.Blocks.Coverage(r.principal, r.http.PathValue("host"))
	if err != nil {
		return err
	}
	if _, err := d.Blocks.Add(r.ctx, r.principal, before.Host); err != nil {
		return err
	}
	return r.redirect(r.returnPathUnless(blockedURLsPath, blocksPath), before.DescribeAddition())
}

func (d *Dashboard) unblockHost(r *request) error {
	host := r.http.PathValue("host")
	if err := d.Blocks.Remove(r.ctx, r.principal, host); err != nil {
		return r.refuse(err, refusal{Title: "Nothing was unblocked", Back: r.backTo(blocksPath, "blocked hosts")})
	}
	message, err := d.Blocks.DescribeRemoval(r.ctx, r.principal, host)
	if err != nil {
		return err
	}
	return r.redirect(r.returnPath(blocksPath), message)
}
