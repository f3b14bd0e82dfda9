package dashboard

import "atajo/internal/core/paging"

func (d *Dashboard) showBlocks(r *request) error {
	hosts, err := d.Blocks.List(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("blocks", newListPage(r, hosts))
}

func (d *Dashboard) blockHost(r *request) error {
	blocked, err := d.Blocks.Add(r.ctx, r.principal, r.form.Get("host"))
	if err != nil {
		return r.rejectForm(err, d.showBlocks)
	}
	return r.redirect(blocksPath, "Blocked "+blocked.Host+" and its subdomains.")
}

func (d *Dashboard) unblockHost(r *request) error {
	host := r.http.PathValue("host")
	if err := d.Blocks.Remove(r.ctx, r.principal, host); err != nil {
		return err
	}
	return r.redirect(blocksPath, "Links to "+host+" work again.")
}
