package shlink

import (
	"net/http"

	"atajo/internal/http/httpx"
)

// The handlers of routes that Atajo has no counterpart to.

func noMercure(*call) (any, error) {
	return nil, ofKind("mercure-not-configured", httpx.NewError(http.StatusNotImplemented, "Atajo sends no live updates; ask again for fresh figures"))
}

func noSingleVisits(*call) (any, error) {
	return nil, httpx.NewError(http.StatusNotImplemented, "Atajo keeps no single visits, only their sums; read those at /api/stats or /api/links/{code}/stats")
}

func noRedirectRules(*call) (any, error) {
	return nil, httpx.NewError(http.StatusNotImplemented, "Atajo's rules differ from Shlink's; read and set a link's rules at /api/links/{code}")
}

func noTagEdits(*call) (any, error) {
	return nil, httpx.NewError(http.StatusNotImplemented, "Atajo cannot rename or delete a tag as a whole; edit the tags of each short URL")
}

func noRoute(c *call) (any, error) {
	return nil, ofKind("not-found", httpx.NewError(http.StatusNotFound, "Shlink's API has no %.20s route at this path; check the method and the path", c.Method))
}
