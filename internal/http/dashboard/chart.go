package dashboard

import (
	"time"

	"atajo/internal/service/stats"
)

// chart is a series as stacked columns. All places are percentages, so the
// picture fits any width without stretching its text.
type chart struct {
	Columns []column
	Levels  []level // of the vertical axis, from the top
}

type column struct {
	When         string
	Tick         string // on the horizontal axis; empty for most
	Minor        bool   // a narrow screen leaves the tick out
	People, Bots int64

	X, Width, BarX, BarWidth, Middle         float64
	PeopleY, PeopleHeight, BotsY, BotsHeight float64
}

type level struct {
	Y     float64
	Value int64
}

func newChart(r *stats.Report) (c chart) {
	const levels, ticks = 4, 8
	var highest int64
	for _, b := range r.Series {
		highest = max(highest, b.Clicks)
	}
	step := roundStep((highest + levels - 1) / levels)
	for i := range int64(levels + 1) {
		c.Levels = append(c.Levels, level{Y: percent(i, levels), Value: (levels - i) * step})
	}

	width, every := 100/float64(len(r.Series)), (len(r.Series)+ticks-1)/ticks
	for i, b := range r.Series {
		col := column{People: b.Clicks - b.Bots, Bots: b.Bots, X: float64(i) * width, Width: width, BarWidth: min(width*0.72, 7)}
		col.Middle = col.X + width/2
		col.BarX = col.Middle - col.BarWidth/2
		col.PeopleHeight, col.BotsHeight = percent(col.People, levels*step), percent(col.Bots, levels*step)
		col.PeopleY = 100 - col.PeopleHeight
		col.BotsY = col.PeopleY - col.BotsHeight

		var tick string
		if col.When, tick = bucketNames(b.Start, r.Interval); i%every == every/2 {
			col.Tick, col.Minor = tick, i/every%2 == 1
		}
		c.Columns = append(c.Columns, col)
	}
	return c
}

// roundStep returns the first round number that is least or more.
func roundStep(least int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, tenths := range []int64{10, 15, 20, 25, 30, 40, 50, 60, 80} {
			if step := scale * tenths / 10; step >= least {
				return step
			}
		}
	}
}

func bucketNames(start time.Time, interval string) (long, short string) {
	switch interval {
	case "hour":
		return start.Format("Mon 2 Jan, 15:04"), start.Format("15:04")
	case "week":
		return start.Format("Week of 2 Jan 2006"), start.Format("2 Jan")
	case "month":
		return start.Format("January 2006"), start.Format("Jan ’06")
	}
	return start.Format("Mon 2 Jan 2006"), start.Format("2 Jan")
}
