package transfer

import (
	"errors"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/importer"
)

// reportRow adds a row to the report. outcomes has an item for each of the row's records.
func (r *importRun) reportRow(row parsedRow, outcomes []importer.Outcome) {
	var failures []string
	if row.err != nil {
		failures = append(failures, row.err.Error())
	}
	if row.warning != nil {
		r.warn(row.location, row.warning)
	}

	r.reportRateLimit(outcomes)

	createdLink := false
	for i, outcome := range outcomes {
		record := row.records[i]
		r.addPreview(row.location.line, record)
		switch {
		case outcome.Err != nil:
			failures = append(failures, outcome.Err.Error())
		case outcome.Created && record.Deleted:
			r.report.DeletedCodes++
		case outcome.Created:
			r.report.Created++
			createdLink = true
		case !record.Deleted:
			r.report.Unchanged++
		}
		if outcome.Warning != "" {
			r.warn(row.location, errors.New(outcome.Warning))
		}
	}

	if createdLink && len(row.changes) > 0 {
		r.warn(row.location, errors.New(strings.Join(row.changes, "; ")))
	}
	if len(failures) > 0 {
		r.reportFailure(row, strings.Join(slices.Compact(failures), "; "))
	}
}

// reportRateLimit counts a row with these outcomes if a rate limit has kept one of its links out.
func (r *importRun) reportRateLimit(outcomes []importer.Outcome) {
	for _, outcome := range outcomes {
		limit, ok := errors.AsType[*errs.Error](outcome.Err)
		if !ok || limit.Kind != errs.KindRateLimited {
			continue
		}
		r.report.RateLimited++
		if r.rateLimitErr == nil {
			r.rateLimitErr = limit
			r.report.RetryAfter = int(ratelimit.RoundUpToSeconds(limit.RetryAfter) / time.Second)
		}
		return
	}
}

// addPreview shows a record in the report of a dry run, if it is one of the first links.
func (r *importRun) addPreview(line int, record *importer.Record) {
	if !r.options.DryRun || record.Deleted || len(r.report.FirstRows) >= maxPreviews {
		return
	}
	r.report.FirstRows = append(r.report.FirstRows, Preview{
		Line:      line,
		Code:      record.Code,
		Domain:    record.Domain,
		URL:       record.URL,
		Title:     record.Title,
		ExpiresAt: record.ExpiresAt,
		Disabled:  record.Disabled || record.Locked,
	})
}

// reportFailure counts a failed row, and passes its error to the report and to Options.OnNote.
func (r *importRun) reportFailure(row parsedRow, message string) {
	r.report.Failed++
	if row.lacksScheme {
		r.report.WithoutScheme++
	}
	note := row.location.note(message)
	if len(r.report.Errors) < MaxNotes {
		r.report.Errors = append(r.report.Errors, note)
	}
	if r.options.OnNote != nil {
		r.options.OnNote(note, true)
	}
}

// warn passes a warning to the report and to Options.OnNote.
func (r *importRun) warn(loc location, warning error) {
	if r.options.Reword != nil {
		warning = r.options.Reword(warning)
	}
	note := loc.note(warning.Error())
	if len(r.report.Warnings) < MaxNotes {
		r.report.Warnings = append(r.report.Warnings, note)
	} else {
		r.report.OmittedWarnings++
	}
	if r.options.OnNote != nil {
		r.options.OnNote(note, false)
	}
}
