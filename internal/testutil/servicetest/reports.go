package servicetest

import (
	"crypto/rand"

	"atajo/internal/core/paging"
	"atajo/internal/service/reports"
)

// AddReport reports a link as a visitor to the default domain does, and returns the report.
func (s *Site) AddReport(address string) reports.Case {
	s.t.Helper()
	reason := "Phishing " + rand.Text() // An identical report would not be stored again.
	Check(s.t, s.Reports.Submit(s.t.Context(), reports.Submission{Link: address, Reason: reason, Host: Domain}))
	page, err := s.Reports.List(s.t.Context(), s.Admin, reports.AllStatuses, paging.Request{Limit: 1})
	Check(s.t, err)
	return page.Items[0]
}
