package shlink

import (
	"net/http"

	"atajo/internal/http/reqlog"
)

// shlinkVersion is the version of Shlink whose API this package serves. Clients enable features according to it.
const shlinkVersion = "5.0.0"

type health struct {
	Status     string      `json:"status"`
	Version    string      `json:"version"`
	Links      healthLinks `json:"links"`
	httpStatus int
}

// healthLinks says where to learn about the server. Shlink names its own sites, and Atajo its base URL.
type healthLinks struct {
	About   string `json:"about"`
	Project string `json:"project"`
}

func (h health) statusAndMediaType() (int, string) { return h.httpStatus, "application/health+json" }

// getHealth reports whether the database answers.
func (a *API) getHealth(r *request) (any, error) {
	base := a.Domains.BaseURL().String()
	result := health{
		Status:     "pass",
		Version:    shlinkVersion,
		Links:      healthLinks{About: base, Project: base},
		httpStatus: http.StatusOK,
	}
	if err := a.Ping(r.Context()); err != nil {
		reqlog.FromContext(r.Context()).Fail(err)
		result.Status = "fail"
		result.httpStatus = http.StatusServiceUnavailable
	}
	return result, nil
}
