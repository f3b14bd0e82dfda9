package dashboard

import (
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/domains"
)

func (c *call) showDomains() error {
	domains, err := c.Domains.List(c.caller, c.paging(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return c.show("domains", data{"Domains": domains.Items, "Pager": c.pager(domains.Next)})
}

func (c *call) createDomain() error {
	d, err := c.Domains.Create(c.ctx, c.caller, c.Form.text("name"), domains.Fields{})
	if err != nil {
		return c.refuse(err, c.showDomains)
	}
	return c.goTo("/-/domains", "Added "+d.Name+". Point its DNS at this server.")
}

func (c *call) showDomain() error {
	d, err := c.Domains.Get(c.caller, c.r.PathValue("name"))
	if err != nil {
		return err
	}
	if !c.posted() {
		c.Form.Set("rootUrl", d.RootURL)
		c.Form.Set("notFoundUrl", d.NotFoundURL)
	}
	return c.show("domain", data{"Domain": d})
}

func (c *call) editDomain() error {
	d, err := c.Domains.Edit(c.ctx, c.caller, c.r.PathValue("name"), domains.Fields{
		RootURL: new(link.WithScheme(c.Form.text("rootUrl"))), NotFoundURL: new(link.WithScheme(c.Form.text("notFoundUrl"))),
	})
	if err != nil {
		return c.refuse(err, c.showDomain)
	}
	return c.goTo("/-/domains", "Saved "+d.Name+".")
}

func (c *call) deleteDomain() error {
	name := c.r.PathValue("name")
	return c.confirm(question{
		Title: "Delete " + name + "?", Button: "Delete the domain", Cancel: "/-/domains",
		Text: "Visits to it then count as visits to the default domain. A domain that has links cannot be deleted.",
	}, func() error {
		return c.finish(c.Domains.Delete(c.ctx, c.caller, name), "/-/domains", "Deleted "+name+".")
	})
}
