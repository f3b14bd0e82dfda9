package transfer

import (
	"crypto/sha256"
	"fmt"
)

// answer sums the pages of an API's answer, over all the files from one source.
type answer struct {
	place
	records, total int
	hasLastPage    bool
}

// checkPages warns if the files hold only some pages of a longer answer.
func (r *run) checkPages() {
	var answers []*answer
	bySource := map[string]*answer{}
	seen := map[[sha256.Size]byte]bool{}
	for _, in := range r.inputs {
		t := in.tables[""]
		if t == nil || len(in.Pages) == 0 {
			continue
		}
		a := bySource[t.source.name]
		if a == nil {
			a = &answer{place: t.at(1)}
			bySource[t.source.name], answers = a, append(answers, a)
		}
		for _, page := range in.Pages {
			if !seen[page.ID] {
				a.records += page.Records
			}
			seen[page.ID] = true
			a.total = max(a.total, page.Total)
			a.hasLastPage = a.hasLastPage || !page.HasNext
		}
	}

	const mend = "fetch all the pages, and import them in one run"
	for _, a := range answers {
		switch {
		case a.records < a.total:
			r.warn(a.place, fmt.Errorf("this is %d of %d links, as the answer has more pages; %s", a.records, a.total, mend))
		case a.total == 0 && !a.hasLastPage:
			r.warn(a.place, fmt.Errorf("the answer names a next page after these %d links; %s", a.records, mend))
		default:
			continue
		}
		r.Incomplete = true
	}
}
