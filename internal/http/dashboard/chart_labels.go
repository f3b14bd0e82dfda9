package dashboard

import (
	"time"

	"atajo/internal/service/stats"
)

const (
	dayLayout = "2 Jan 2006"
	// maxTicks is the most labels on the time axis.
	maxTicks = 8
)

// tick is a label on the time axis of a chart. The zero value is no label.
type tick struct {
	Text    string
	Context string // A second line: the date of an hour, or else the year. It is empty where it has not changed.
	IsMinor bool   // Narrow screens hide the tick.
}

// newTicks returns the tick of each bucket of a report.
func newTicks(report *stats.Report) []tick {
	ticks := make([]tick, len(report.Series))
	step := tickStep(report)
	// Only a tick that every screen shows may give the context for those that follow it.
	shownContext := ""
	for i, bucket := range report.Series {
		// Hours are counted from midnight, so that each new date has a tick. Others start half a step in.
		position := i - step/2
		if report.Interval == "hour" {
			position = bucket.Start.Hour()
		}
		isRepeatedHour := i > 0 && isSameClockTime(report.Series[i-1].Start, bucket.Start)
		if position%step != 0 || isRepeatedHour {
			continue
		}

		text, context := tickTexts(bucket.Start, report.Interval)
		ticks[i] = tick{Text: text, IsMinor: len(report.Series) > maxTicks/2 && position/step%2 == 1}
		if context != shownContext {
			ticks[i].Context = context
		}
		if !ticks[i].IsMinor {
			shownContext = context
		}
	}
	return ticks
}

// tickStep returns the number of buckets from one tick to the next. For hours, it divides half a day evenly.
func tickStep(report *stats.Report) int {
	step := (len(report.Series) + maxTicks - 1) / maxTicks
	if report.Interval != "hour" {
		return step
	}
	const halfDay = 12
	for step < halfDay && halfDay%step != 0 {
		step++
	}
	return min(step, halfDay)
}

func tickTexts(start time.Time, interval string) (text, context string) {
	switch interval {
	case "hour":
		return start.Format("15:04"), start.Format("2 Jan")
	case "month":
		return start.Format("Jan"), start.Format("2006")
	default:
		return start.Format("2 Jan"), start.Format("2006")
	}
}

// bucketLabel names in full the time that a bucket of a report counts.
func bucketLabel(report *stats.Report, index int) string {
	start := report.Series[index].Start
	switch report.Interval {
	case "hour":
		return hourLabel(start)
	case "week", "month":
		// The range may cut the first and the last bucket short.
		end := report.To
		if index+1 < len(report.Series) {
			end = report.Series[index+1].Start
		}
		if index == 0 {
			start = report.From
		}
		lastSecond := end.Add(-time.Second)
		isWholeMonth := report.Interval == "month" && start.Day() == 1 && lastSecond.Month() != end.Month()
		if isWholeMonth {
			return start.Format("January 2006")
		}
		return formatDays(start, lastSecond)
	default:
		return start.Format("Mon " + dayLayout)
	}
}

// hourLabel names the hour that begins at start. One that occurs twice, when the clocks go back, gets its offset.
func hourLabel(start time.Time) string {
	label := start.Format("Mon " + dayLayout + ", 15:04")
	if isSameClockTime(start, start.Add(-time.Hour)) || isSameClockTime(start, start.Add(time.Hour)) {
		label += " (UTC" + start.Format("-07:00") + ")"
	}
	return label
}

// isSameClockTime reports whether a clock shows the same date and time at a and b.
func isSameClockTime(a, b time.Time) bool {
	return a.Format(time.DateTime) == b.Format(time.DateTime)
}

// formatDays names the days from first to last, such as "3 Jan – 9 Jan 2027".
func formatDays(first, last time.Time) string {
	switch {
	case first.Year() != last.Year():
		return first.Format(dayLayout) + " – " + last.Format(dayLayout)
	case first.YearDay() != last.YearDay():
		return first.Format("2 Jan") + " – " + last.Format(dayLayout)
	default:
		return last.Format(dayLayout)
	}
}
