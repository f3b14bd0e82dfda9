package shlink

import (
	"net/http"

	"atajo/internal/service/stats"
)

// version is that of the Shlink whose API this is. Clients switch features on by it.
const version = "5.0.0"

type health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
	status  int
}

func (h health) head() (int, string) { return h.status, "application/health+json" }

func (a *API) health(c *call) (any, error) {
	if a.Ping(c.Context()) != nil {
		return health{"fail", version, http.StatusServiceUnavailable}, nil
	}
	return health{"pass", version, http.StatusOK}, nil
}

type visitsSummary struct {
	Total   int64 `json:"total"`
	NonBots int64 `json:"nonBots"`
	Bots    int64 `json:"bots"`
}

func summaryOf(clicks, bots int64) visitsSummary {
	return visitsSummary{Total: clicks, NonBots: clicks - bots, Bots: bots}
}

// visitsOverview has no orphan visits, like a Shlink that is set not to track them.
func (a *API) visitsOverview(c *call) (any, error) {
	report, err := a.Stats.Overview(c.Context(), c.caller, "", stats.Query{From: "1970-01-01", Interval: "month"})
	if err != nil {
		return nil, err
	}
	return object{"visits": object{"nonOrphanVisits": summaryOf(report.Clicks, report.Bots), "orphanVisits": visitsSummary{}}}, nil
}
