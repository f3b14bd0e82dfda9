package dashboard

import "atajo/internal/core/paging"

const blocksPath = "/-/blocked-hosts"

func (c *call) showBlocks() error {
	hosts, err := c.Blocks.List(c.ctx, c.caller, c.paging(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return c.show("blocks", data{"Hosts": hosts.Items, "Pager": c.pager(hosts.Next)})
}

func (c *call) blockHost() error {
	b, err := c.Blocks.Add(c.ctx, c.caller, c.Form.Get("host"))
	if err != nil {
		return c.refuse(err, c.showBlocks)
	}
	return c.goTo(blocksPath, "Blocked "+b.Host+" and its subdomains.")
}

func (c *call) unblockHost() error {
	host := c.r.PathValue("host")
	return c.finish(c.Blocks.Remove(c.ctx, c.caller, host), blocksPath, "Links to "+host+" work again.")
}
