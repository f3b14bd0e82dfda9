package stats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/storage/sqldb"
)

// RequireLog returns an error of the kind errs.KindInvalid if single clicks are not kept. field names the input that
// needs them, and may be empty.
func (s *Service) RequireLog(field string) error {
	const cause = "the server runs with --click-retention off"
	switch {
	case s.log.Retention() > 0:
		return nil
	case field == "":
		return errs.Invalid("", "single clicks are not kept, because %s", cause)
	default:
		return errs.Invalid(field, "filters need single clicks, which are not kept, because %s", cause)
	}
}

// GapNotes returns a note for a person if the log may lack clicks of a selection, and else nil. It goes by whether the
// rollups of the selection's link or owners have clicks from before the log is complete. The note's time is in zone.
func (s *Service) GapNotes(ctx context.Context, selection click.Selection, zone *time.Location) ([]string, error) {
	gap, err := s.log.Gap(ctx)
	if err != nil {
		return nil, err
	}
	lacksClicks, err := s.lacksClicks(ctx, selection, gap)
	if err != nil || !lacksClicks {
		return nil, err
	}
	return []string{s.describeGap(gap, zone) + " Earlier clicks may be missing here."}, nil
}

// describeGap returns a sentence that says from when on single clicks are kept, and why.
func (s *Service) describeGap(gap sqldb.Gap, zone *time.Location) string {
	cause := "earlier ones were recorded by an older release, or with --click-retention off"
	switch gap.Cause {
	case sqldb.GapAge:
		cause = "they are deleted after " + formatRetention(s.log.Retention()) + " (--click-retention)"
		if gap.Until > time.Now().Add(-s.log.Retention()).Unix() {
			cause = "earlier ones were deleted under a shorter --click-retention"
		}
	case sqldb.GapSize:
		cause = "earlier ones were deleted to keep the log within --click-log-size"
	case sqldb.GapMoved:
		cause = "earlier ones are in a ClickHouse that is no longer used (--clickhouse)"
	}
	since := time.Unix(gap.Until, 0).In(zone).Format("2006-01-02 15:04 MST")
	return fmt.Sprintf("Single clicks are kept from %s on: %s.", since, cause)
}

func formatRetention(retention time.Duration) string {
	const day = 24 * time.Hour
	if retention%day != 0 {
		return retention.String()
	}
	return english.Plural(int(retention/day), "day", "")
}

// lacksClicks reports whether the link or the owners of a selection have clicks in its range that fall in the gap.
func (s *Service) lacksClicks(ctx context.Context, selection click.Selection, gap sqldb.Gap) (bool, error) {
	selectsNoLink := selection.Owners.None() || selection.Links != nil && len(selection.Links) == 0
	if selectsNoLink || selection.From >= gap.Until {
		return false, nil
	}
	subject := subjectOf(selection)
	from := click.Floor(max(selection.From, 0), click.QuarterSeconds)
	lastQuarter := click.Floor(gap.Until, click.QuarterSeconds)
	earlier, err := s.countAtLeast(ctx, subject, from, min(selection.To, lastQuarter), 1)
	if err != nil || earlier > 0 || lastQuarter == gap.Until || selection.To <= lastQuarter {
		return earlier > 0, err
	}

	// The gap ends within a quarter-hour. Only the log can tell on which side the clicks of that one are.
	whole := click.Selection{Owners: selection.Owners, From: lastQuarter, To: lastQuarter + click.QuarterSeconds}
	if id, ok := subject.Link(); ok {
		whole.Links = []int64{id}
	}
	summed, err := s.countAtLeast(ctx, subject, whole.From, whole.To, maxBusyScanClicks)
	if err != nil || summed == 0 || summed >= maxBusyScanClicks {
		return summed > 0, err
	}
	logged, err := s.log.Summarize(ctx, whole)
	if err != nil {
		return false, err
	}
	return len(logged.Quarters) == 0 || logged.Quarters[0].Clicks < summed, nil
}

// countAtLeast counts a subject's clicks in a range from its rollups. It stops early once it has found enough.
func (s *Service) countAtLeast(ctx context.Context, subject click.Subject, from, to, enough int64) (int64, error) {
	if from >= to {
		return 0, nil
	}
	var total int64
	errEnough := errors.New("enough clicks are counted")
	err := s.db.Rollups.Aggregates(ctx, subject, from, to, func(encoded []byte) error {
		clicks, err := click.CountBetween(encoded, from, to)
		total += clicks
		if err == nil && total >= enough {
			return errEnough
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return total, nil
	}
	return total, err
}

// subjectOf returns the narrowest subject whose rollups include all clicks of a selection.
func subjectOf(selection click.Selection) click.Subject {
	if id, ok := selection.SingleLink(); ok {
		return click.OfLink(id)
	}
	if selection.Owners.All() {
		return click.Everything
	}
	return click.OfOwner(selection.Owners.OwnerID())
}
