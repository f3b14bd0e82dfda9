package shlink

import "atajo/internal/core/link"

type visitsSummary struct {
	Total   int64 `json:"total"`
	NonBots int64 `json:"nonBots"`
	Bots    int64 `json:"bots"`
}

// summarizeVisits returns the summary of some clicks, of which bots were made by bots.
func summarizeVisits(clicks, bots int64) visitsSummary {
	return visitsSummary{Total: clicks, NonBots: clicks - bots, Bots: bots}
}

// getVisitsOverview returns the clicks of all time on the links that the principal may see, and the length of their
// list of orphan visits.
func (a *API) getVisitsOverview(r *request) (any, error) {
	clicks, bots, err := a.Stats.CountClicks(r.Context(), r.principal)
	if err != nil {
		return nil, err
	}
	missed, err := a.visibleMisses(r)
	if err != nil {
		return nil, err
	}
	return object{"visits": object{
		"nonOrphanVisits": summarizeVisits(clicks, bots),
		"orphanVisits":    summarizeVisits(int64(len(missed)), 0),
	}}, nil
}

// deleteShortURLVisits erases a link's clicks, and returns the number that its summary showed until then.
func (a *API) deleteShortURLVisits(r *request, ref link.Ref) (any, error) {
	l, err := a.Links.Get(r.Context(), r.principal, ref)
	if err != nil {
		return nil, err
	}
	if err := a.Clicks.Erase(r.Context(), r.principal, l); err != nil {
		return nil, err
	}
	return object{"deletedVisits": l.Clicks}, nil
}
