package shlink

import (
	"net/http"

	"atajo/internal/http/reqlog"
)

// shlinkVersion is the version of Shlink whose API this package serves. Clients enable features according to it.
const shlinkVersion = "5.0.0"

type health struct {
	Status     string `json:"status"`
	Version    string `json:"version"`
	httpStatus int
}

func (h health) statusAndMediaType() (int, string) { return h.httpStatus, "application/health+json" }

// getHealth reports whether the database answers.
func (a *API) getHealth(r *request) (any, error) {
	if err := a.Ping(r.Context()); err != nil {
		reqlog.FromContext(r.Context()).Fail(err)
		return health{Status: "fail", Version: shlinkVersion, httpStatus: http.StatusServiceUnavailable}, nil
	}
	return health{Status: "pass", Version: shlinkVersion, httpStatus: http.StatusOK}, nil
}
