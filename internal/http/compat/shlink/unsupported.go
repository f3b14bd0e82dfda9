package shlink

import (
	"net/http"

	"atajo/internal/http/httpx"
)

// unsupportedMercure answers as a Shlink does that has no Mercure hub, the server through which it pushes updates.
func unsupportedMercure(*request) (any, error) {
	return nil, &typedError{
		name: "mercure-not-configured",
		err:  httpx.NewError(http.StatusNotImplemented, "Atajo sends no live updates; ask again for fresh figures"),
	}
}

// unknownRoute answers a request for which Shlink has no route either.
func unknownRoute(r *request) (any, error) {
	return nil, &typedError{
		name: "not-found",
		err: httpx.NewError(http.StatusNotFound,
			"Shlink's API has no %.20s route at this path; check the method and the path", r.Method),
	}
}
