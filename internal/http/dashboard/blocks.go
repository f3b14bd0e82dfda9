package dashboard

import (
	"net/url"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

func (d *Dashboard) showBlocks(r *request) error {
	hosts, err := d.Blocks.List(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("blocks", newListPage(r, hosts))
}

// submitHost checks the host that was entered, and leads to the question whether to block it.
func (d *Dashboard) submitHost(r *request) error {
	coverage, err := d.Blocks.Coverage(r.principal, r.form.Get("host"))
	if err != nil {
		return r.rejectForm(err, d.showBlocks)
	}
	if coverage.Listed {
		return r.rejectForm(errs.Conflict("host", "is already blocked"), d.showBlocks)
	}
	return r.redirect(r.withBack(blocksPath+"/"+url.PathEscape(coverage.Host)+"/add"), "")
}

func (d *Dashboard) askToBlockHost(r *request) error {
	coverage, err := d.Blocks.Coverage(r.principal, r.http.PathValue("host"))
	if err != nil {
		return err
	}
	name := link.DisplayHostWithASCII(coverage.Host)
	if coverage.Listed {
		return r.redirect(r.returnPath(blocksPath), name+" is already blocked.")
	}
	page := confirmPage{
		Icon:       "block",
		Title:      "Block " + name + "?",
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
	return r.redirect(r.returnPath(blocksPath), before.DescribeAddition())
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
