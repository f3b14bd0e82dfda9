package dashboard

import (
	"bytes"
	"context"
	"net/url"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/blocks"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
)

// blocklistsPage is the data of blocklists.html.
type blocklistsPage struct {
	listPage[sqldb.Blocklist]
	OfferForce bool // The upload was refused because it looks cut off.
}

func blocklistPath(name string) string { return blocklistsPath + "/" + url.PathEscape(name) }

// blockPath returns the page on which an admin can lift a block: that of its list, or else a search for it.
func blockPath(m link.BlockMatch) string {
	if m.List != "" {
		return blocklistPath(m.List)
	}
	return withQuery(blocksPath, url.Values{"q": {string(m.Block)}})
}

func (d *Dashboard) showBlocklists(r *request) error {
	return d.renderBlocklists(r, r.form.isChecked("force"))
}

func (d *Dashboard) renderBlocklists(r *request, offerForce bool) error {
	lists, err := d.Blocks.Lists(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("blocklists", blocklistsPage{listPage: newListPage(r, lists), OfferForce: offerForce})
}

// restoreBlocklistForm shows an upload form that was submitted and not acted on. No page can fill in a file input.
func (d *Dashboard) restoreBlocklistForm(r *request) error {
	if r.warning != "" {
		r.warning += " The file must be chosen again."
	}
	return d.showBlocklists(r)
}

func (d *Dashboard) loadBlocklist(r *request) error {
	if len(r.uploads) != 1 {
		return r.rejectForm(errs.Invalid("file", "choose one file"), d.showBlocklists)
	}
	defer r.extendTimeout()()
	text := bytes.NewReader(r.uploads[0].Content)
	list, err := d.Blocks.LoadList(r.ctx, r.principal, r.form.trimmed("name"), text, r.form.isChecked("force"))
	if errs.KindOf(err) == errs.KindConflict {
		return r.rejectForm(err, func(r *request) error { return d.renderBlocklists(r, true) })
	}
	if err != nil {
		return r.rejectForm(err, d.showBlocklists)
	}
	message, err := d.Blocks.DescribeLoad(r.ctx, r.principal, list)
	if err != nil {
		return err
	}
	ignored := d.Domains.DescribeIgnored(d.Blocks.ListCoverage(list).Includes)
	return r.redirect(blocklistPath(list.Name), strings.Join(append([]string{message}, ignored...), " "))
}

// extendTimeout gives the rest of a request the timeout of an import. The caller must call cancel when it is done.
func (r *request) extendTimeout() (cancel func()) {
	usual := r.ctx
	extended, cancelExtended := context.WithTimeout(context.WithoutCancel(usual), transfer.UploadTimeout)
	r.ctx = extended
	return func() {
		cancelExtended()
		r.ctx = usual
	}
}

func (d *Dashboard) showBlocklist(r *request) error {
	list, err := d.Blocks.GetList(r.ctx, r.principal, r.http.PathValue("name"))
	if err != nil {
		return err
	}
	return r.render("blocklist", list)
}

func (d *Dashboard) askToRemoveBlocklist(r *request) error {
	list, err := d.Blocks.GetList(r.ctx, r.principal, r.http.PathValue("name"))
	if err != nil {
		return err
	}
	count, err := d.Blocks.CountListLinks(r.ctx, r.principal, d.Blocks.ListCoverage(list))
	if err != nil {
		return err
	}
	// The links are inactive because of the list itself, which the page need not point out.
	count.Active = count.Total
	return r.render("confirm", confirmPage{
		Title: "Remove the blocklist " + list.Name + "?",
		Text: "It has " + blocks.DescribeSize(list) + ", and stops " + count.String() + ". " +
			"What no other block covers works again, and can be shortened again.",
		Affected:   count,
		Button:     "Remove the list",
		CancelPath: r.returnPath(blocklistPath(list.Name)),
	})
}

func (d *Dashboard) removeBlocklist(r *request) error {
	defer r.extendTimeout()()
	list, err := d.Blocks.GetList(r.ctx, r.principal, r.http.PathValue("name"))
	if err != nil {
		return r.refuse(err, refusal{Title: "Nothing was removed", Back: r.backTo(blocklistsPath, "blocklists")})
	}
	before := d.Blocks.ListCoverage(list)
	if err := d.Blocks.RemoveList(r.ctx, r.principal, list.Name); err != nil {
		return err
	}
	message, err := d.Blocks.DescribeListRemoval(r.ctx, r.principal, before)
	if err != nil {
		return err
	}
	return r.redirect(r.returnPath(blocklistsPath), message)
}
