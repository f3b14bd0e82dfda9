package page

import "atajo/internal/core/abuse"

// ReportPath is the path of the form with which anybody can report a link, on every domain.
const ReportPath = "/-/report"

// ReportForm is the data of the page at ReportPath.
type ReportForm struct {
	Link, Reason string
	// Error says why the report was not taken. ErrorInput names the input at fault, if there is one.
	Error, ErrorInput string
}

// MaxReasonLength returns the limit that the page states.
func (ReportForm) MaxReasonLength() int { return abuse.MaxReasonLength }

// Report returns the page on which a visitor reports a link.
func (v *VisitorPages) Report(form ReportForm) string { return v.render("report", form) }

// Reported returns the answer to a report. It is always the same, so that it reveals nothing about a link.
func (v *VisitorPages) Reported() string { return v.render("reported", nil) }
