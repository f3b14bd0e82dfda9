package redirect

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/valyala/fasthttp"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/http/page"
)

// formIDLength is the length of the text that rand.Text returns.
const formIDLength = 26

// openWithPassword answers a visit to an active link that has a password.
func (h *handler) openWithPassword(ctx *fasthttp.RequestCtx, at site, route *link.Route) {
	if upgradeToHTTPS(ctx) {
		return
	}
	if !ctx.IsPost() {
		form := page.PasswordForm{ID: rand.Text(), Referrer: visitor.ReferrerHost(view(ctx.Referer()))}
		h.pages.show(ctx, fasthttp.StatusOK, h.pages.Password(form))
		return
	}
	form, password := postedForm(ctx)
	if !h.checkPassword(ctx, route, form, password) {
		return
	}

	granted, repeated, err := h.Resolver.SubmitForm(context.Background(), route, form.ID)
	switch {
	case err != nil:
		h.pages.cannotTell(ctx)
	case !granted:
		h.pages.turnAway(ctx, at, route, link.StatusExhausted)
	case repeated:
		h.sendToTarget(ctx, route)
	default:
		visit := h.sendToTarget(ctx, route)
		if form.ID != "" { // the header names the form's own page, if anything
			visit.Referrer = referrerURL(form.Referrer)
		}
		h.Tracker.Add(&visit)
	}
}

// repeatLastClick answers the second half of a double-click whose first half has
// used the link up. It reports whether the request was that.
func (h *handler) repeatLastClick(ctx *fasthttp.RequestCtx, route *link.Route) bool {
	if !ctx.IsPost() || route.Opts().PasswordHash == "" {
		return false
	}
	form, password := postedForm(ctx)
	if form.ID == "" || !h.Resolver.WasSubmitted(context.Background(), route, form.ID) {
		return false
	}
	if h.checkPassword(ctx, route, form, password) {
		h.sendToTarget(ctx, route)
	}
	return true
}

// checkPassword reports whether password is the link's. If not, it has answered.
func (h *handler) checkPassword(ctx *fasthttp.RequestCtx, route *link.Route, form page.PasswordForm, password string) bool {
	err := h.Manager.Unlock(context.Background(), route, h.origin(ctx), password)
	if err == nil {
		return true
	}
	refusal, refused := errors.AsType[*errs.Error](err)
	if !refused {
		h.pages.cannotTell(ctx)
		return false
	}
	form.ID, form.Error = rand.Text(), refusal.Message
	if refusal.Kind == errs.KindRateLimited {
		h.pages.askToRetry(ctx, fasthttp.StatusTooManyRequests, h.pages.Password(form), refusal.RetryAfter)
	} else {
		h.pages.show(ctx, fasthttp.StatusForbidden, h.pages.Password(form))
	}
	return false
}

// postedForm does not look in the query, which logs and forwardQuery would pass
// on. The form has no ID if a script sent only the password.
func postedForm(ctx *fasthttp.RequestCtx) (form page.PasswordForm, password string) {
	const maxFormBytes = 16 << 10 // a compressed form could otherwise unpack to any size
	multipart, err := ctx.MultipartFormWithLimit(maxFormBytes)
	value := func(name string) string {
		if err == nil && len(multipart.Value[name]) > 0 {
			return multipart.Value[name][0]
		}
		return string(ctx.PostArgs().Peek(name))
	}
	if id := value("form"); len(id) == formIDLength {
		form.ID = id
	}
	form.Referrer = visitor.ReferrerHost(referrerURL(value("referrer")))
	return form, value("password")
}

// referrerURL undoes visitor.ReferrerHost, as far as statistics can tell.
func referrerURL(host string) string {
	if host == "" {
		return ""
	}
	return "https://" + host + "/"
}
