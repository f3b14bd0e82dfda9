package transfer

import (
	"crypto/sha256"
	"fmt"
)

// paginatedResponse sums up the pages of one product's API response, which may be spread over several files.
type paginatedResponse struct {
	location    location // the start of the first of those files
	records     int      // the number of records in the files
	total       int      // the number of records that the response says there are, or 0 if it does not say
	hasLastPage bool
}

// warnAboutMissingPages warns, and marks the report as incomplete, if the files hold only some pages of a response.
func (r *importRun) warnAboutMissingPages() {
	const advice = "fetch all the pages, and import them in one run"
	for _, response := range r.paginatedResponses() {
		switch {
		case response.records < response.total:
			r.report.Incomplete = true
			r.warn(response.location, fmt.Errorf("this is %d of %d links, as the answer has more pages; %s",
				response.records, response.total, advice))
		case response.total == 0 && !response.hasLastPage:
			r.report.Incomplete = true
			r.warn(response.location, fmt.Errorf("the answer names a next page after these %d links; %s",
				response.records, advice))
		}
	}
}

// paginatedResponses groups the pages in the files by their source. A page that is given twice counts once.
func (r *importRun) paginatedResponses() []*paginatedResponse {
	var responses []*paginatedResponse
	bySource := map[string]*paginatedResponse{}
	seenPages := map[[sha256.Size]byte]bool{}
	for _, file := range r.files {
		t := file.tables[""] // Only a JSON file has pages, and its one table has no name.
		if t == nil || len(file.Pages) == 0 {
			continue
		}
		response := bySource[t.source.name]
		if response == nil {
			response = &paginatedResponse{location: t.location.atLine(1)}
			bySource[t.source.name] = response
			responses = append(responses, response)
		}
		for _, page := range file.Pages {
			if !seenPages[page.ID] {
				seenPages[page.ID] = true
				response.records += page.Records
			}
			response.total = max(response.total, page.Total)
			if !page.HasNext {
				response.hasLastPage = true
			}
		}
	}
	return responses
}
