package shlink

import "atajo/internal/service/stats"

type visitsSummary struct {
	Total   int64 `json:"total"`
	NonBots int64 `json:"nonBots"`
	Bots    int64 `json:"bots"`
}

// summarizeVisits returns the summary of some clicks, of which bots were made by bots.
func summarizeVisits(clicks, bots int64) visitsSummary {
	return visitsSummary{Total: clicks, NonBots: clicks - bots, Bots: bots}
}

// getVisitsOverview returns the clicks of all time on the links that the principal may see. Orphan visits, which are
// those that match no link, are always zero, as they are in a Shlink that is set not to track them.
func (a *API) getVisitsOverview(r *request) (any, error) {
	const anyOwner = ""
	allTime := stats.Query{From: "1970-01-01", Interval: "month"}
	report, err := a.Stats.Overview(r.Context(), r.principal, anyOwner, allTime)
	if err != nil {
		return nil, err
	}
	return object{"visits": object{
		"nonOrphanVisits": summarizeVisits(report.Clicks, report.Bots),
		"orphanVisits":    visitsSummary{},
	}}, nil
}
