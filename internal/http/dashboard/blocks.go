package dashboard

import "atajo/internal/service/manage"

const blocksPath = "/-/blocked-hosts"

func (c *call) showBlocks() error {
	hosts, err := c.Manager.BlockedHosts(c.ctx, c.caller, c.paging(manage.DefaultPageSize))
	if err != nil {
		return err
	}
	return c.show("blocks", data{"Hosts": hosts.Items, "Pager": c.pager(hosts.Next)})
}

func (c *call) blockHost() error {
	b, err := c.Manager.BlockHost(c.ctx, c.caller, c.Form.Get("host"))
	if err != nil {
		return c.refuse(err, c.showBlocks)
	}
	return c.goTo(blocksPath, "Blocked "+b.Host+" and its subdomains.")
}

func (c *call) unblockHost() error {
	host := c.r.PathValue("host")
	return c.finish(c.Manager.UnblockHost(c.ctx, c.caller, host), blocksPath, "Links to "+host+" work again.")
}
