package dashboard

import (
	"net/url"

	"atajo/internal/core/errs"
	"atajo/internal/http/page"
)

// refusal is the data of refusal.html, which says why an action cannot be done, and leads to what can be.
type refusal struct {
	Title   string
	Message string     // refuse sets it.
	Links   []pageLink // The pages on which the cause can be removed.
	Back    pageLink
}

// pageLink is a link to a page of the dashboard.
type pageLink struct {
	Label string
	Path  string
}

// refuse shows an error that the state of an object has caused. It returns any other error unchanged.
func (r *request) refuse(err error, data refusal) error {
	kind := errs.KindOf(err)
	if kind != errs.KindConflict && kind != errs.KindNotFound && kind != errs.KindInvalid {
		return err
	}
	data.Message = page.Sentence(withSubject(r.recordError(err).Message))
	return r.render("refusal", data)
}

// backTo returns the link to the page of a list that the user came from.
func (r *request) backTo(listPath, items string) pageLink {
	return pageLink{Label: "Back to the " + items, Path: r.returnPath(listPath)}
}

// withBack returns path with a query that passes on the page to go back to.
func (r *request) withBack(path string) string {
	back := r.returnPath("")
	if back == "" {
		return path
	}
	return withQuery(path, url.Values{"back": {back}})
}

// linkIf returns a list with the link if it applies, and otherwise an empty one.
func linkIf(applies bool, l pageLink) []pageLink {
	if !applies {
		return nil
	}
	return []pageLink{l}
}
