package transfer_test

import (
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/testutil/servicetest"
)

func TestRepeatedSchemeIsImportedOnlyFromAnExport(t *testing.T) {
	const url = "https://https://example.com"
	file := strings.ReplaceAll(`{"atajo": 1, "type": "domain", "rootUrl": URL}
		{"atajo": 1, "type": "domain", "domain": "brand.example", "notFoundUrl": URL}
		{"atajo": 1, "code": "old", "url": URL, "expiredUrl": URL, "split": [{"url": URL, "weight": 1}],
			"rules": [{"if": {"language": ["de"]}, "url": URL}]}`, "URL", `"`+url+`"`)
	s := newSite(t)
	wantEqual(t, "counts", countsOf(s.importFile(file)), counts{created: 1})
	wantEqual(t, "the URLs in a new export", strings.Count(s.exportAll(), url), 6)
	wantEqual(t, "counts of a CSV export",
		countsOf(newSite(t).importFile(s.export(s.Admin, transfer.CSV))), counts{created: 1})

	_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "old"}, links.Fields{Title: new("Still editable")})
	servicetest.Check(t, err)

	report := s.importFile("code,url\nnew," + url)
	wantEqual(t, "counts of a foreign file", countsOf(report), counts{failed: 1})
	wantContains(t, messages(report.Errors), `did you mean "https://example.com"`)
}
