package dashboard

import (
	"net/url"
	"strconv"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/lib/qr"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
)

// pathOf returns the path of a link's page, or with an action, of one below it.
// query holds pairs of a name and a value.
func pathOf(l *link.Link, action string, query ...string) string {
	values := url.Values{}
	if l.DomainName != "" {
		values.Set("domain", l.DomainName)
	}
	for i := 0; i+1 < len(query); i += 2 {
		values.Set(query[i], query[i+1])
	}
	return withQuery(strings.TrimSuffix("/-/links/"+url.PathEscape(l.Code)+"/"+action, "/"), values)
}

// ref returns the link that the path names.
func (c *call) ref() link.Ref {
	return link.Ref{Domain: c.r.URL.Query().Get("domain"), Code: c.r.PathValue("code")}
}

func (c *call) showLink() error {
	l, err := c.Links.Get(c.ctx, c.caller, c.ref())
	if err != nil {
		return err
	}
	return c.showReport("link", data{"Link": l}, fileName(l)+"-statistics.csv", func(q stats.Query) (*stats.Report, error) {
		return c.Stats.OfLink(c.ctx, c.caller, l, q)
	})
}

func fileName(l *link.Link) string { return strings.ReplaceAll(l.Code, "/", "-") }

func (c *call) sendQR() error {
	l, err := c.Links.Get(c.ctx, c.caller, c.ref())
	if err != nil {
		return err
	}
	size, _ := strconv.Atoi(c.Form.Get("size"))
	image, contentType, err := qr.Image(c.Domains.ShortURL(l), c.Form.Get("format"), size)
	if err != nil {
		return err
	}
	if c.Form.Has("save") {
		return c.send(contentType, fileName(l)+"."+c.Form.Get("format"), image)
	}
	return c.send(contentType, "", image)
}

func (c *call) showEdit() error {
	l, err := c.Links.Get(c.ctx, c.caller, c.ref())
	if err != nil {
		return err
	}
	if !c.posted() {
		c.Form = formOf(l, c.zone)
		c.Form.Set("was", c.Form.Encode())
	}
	d, err := c.linkFormData(l)
	if err != nil {
		return err
	}
	return c.show("edit", d)
}

func (c *call) editLink() error {
	l, err := c.Links.Get(c.ctx, c.caller, c.ref())
	if err != nil {
		return err
	}
	c.Form.closeGaps()
	if c.Form.Has("more") {
		return c.showEdit()
	}
	// Compared with the link as it is now, an old form would undo later edits.
	was, _ := url.ParseQuery(c.Form.Get("was"))
	fields, err := c.Form.changes(&form{Values: was}, l.Tags, zoneNamed(c.Form.Get("zone")))
	if err == nil {
		_, err = c.Links.Edit(c.ctx, c.caller, c.ref(), fields)
	}
	if err != nil {
		return c.refuse(err, c.showEdit)
	}
	return c.goTo(pathOf(l, ""), "Saved.")
}

func (c *call) disableLink() error {
	disabled, done := true, "Disabled "
	if c.Form.Has("enable") {
		disabled, done = false, "Enabled "
	}
	l, err := c.Links.Edit(c.ctx, c.caller, c.ref(), links.Fields{Disabled: &disabled})
	if err != nil {
		return err
	}
	return c.goTo(c.back(pathOf(l, "")), done+c.name(l)+".")
}

func (c *call) deleteLink() error {
	l, err := c.Links.Get(c.ctx, c.caller, c.ref())
	if err != nil {
		return err
	}
	return c.confirm(question{
		Title:  "Delete " + c.name(l) + "?",
		Text:   "The link stops working, and its statistics are lost. To stop it and keep them, disable it instead.",
		Button: "Delete the link", Cancel: c.back(pathOf(l, "")),
	}, func() error {
		if err := c.Links.Delete(c.ctx, c.caller, c.ref()); err != nil {
			return err
		}
		return c.goTo(c.back("/-/"), "Deleted "+c.name(l)+".")
	})
}

// name returns a short URL as people say it.
func (d *Dashboard) name(l *link.Link) string { return d.Domains.NameOf(l) + "/" + l.Code }
