package dashboard

import (
	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/auditlog"
	"atajo/internal/service/authz"
)

// auditPage is the data of audit.html.
type auditPage struct {
	listPage[audit.Entry]
	Actions    []audit.Action
	IsFiltered bool
}

// CanReadAudit reports whether the user may read any of the audit log.
func (v view) CanReadAudit() bool { return authz.AuthorizeAudit(v.request.principal) == nil }

func (d *Dashboard) showAudit(r *request) error {
	if err := authz.AuthorizeAudit(r.principal); err != nil {
		return err
	}
	filter := auditlog.Filter{
		Actor:  r.form.trimmed("actor"),
		Action: r.form.Get("action"),
		Owner:  r.form.trimmed(ownerParam),
		From:   r.form.Get("from"),
		To:     r.form.Get("to"),
	}
	data := auditPage{Actions: audit.Actions(), IsFiltered: filter != auditlog.Filter{}}
	filter.Zone = r.zone.String()

	filterParams := []string{"actor", "action", ownerParam, "from", "to"}
	if err := r.checkParams(filterParams, []string{afterParam, beforeParam}); err != nil {
		r.form.setError(r.recordError(err))
		return r.render("audit", data)
	}

	entries, err := d.Audit.List(r.ctx, r.principal, filter, r.pageRequest(paging.DefaultLimit))
	switch kind := errs.KindOf(err); {
	case kind == errs.KindInvalid || kind == errs.KindNotFound || kind == errs.KindForbidden:
		r.form.setError(r.recordError(err)) // A filter is at fault, so the form stays.
	case err != nil:
		return err
	}
	data.listPage = newListPage(r, entries)
	return r.render("audit", data)
}
