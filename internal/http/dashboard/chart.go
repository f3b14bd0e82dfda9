package dashboard

import "atajo/internal/service/stats"

const (
	gridSteps   = 4    // The number of gaps between the horizontal grid lines.
	barFraction = 0.72 // The part of a column's width that its bar fills.
	maxBarWidth = 7    // In percent of the chart's width, so that a few columns do not become blocks.
)

// chart is the layout of an SVG chart of clicks over time. Each column has a bar for people, with one for bots on top.
// All positions and sizes are percentages, measured from the top left, so the chart fits any width without
// stretching its text.
type chart struct {
	Columns   []column
	GridLines []gridLine // From the top down.
}

// column is one interval of the chart.
type column struct {
	Start  int64  // The Unix time at which the interval begins, which identifies the column across refreshes.
	Label  string // The interval in full, for the tooltip.
	Tick   tick   // Most columns have none.
	People int64
	Bots   int64

	X, Width, CenterX     float64 // The whole column, which reacts to the pointer.
	BarX, BarWidth        float64
	PeopleY, PeopleHeight float64
	BotsY, BotsHeight     float64
}

type gridLine struct {
	Y      float64
	Clicks int64
}

func newChart(report *stats.Report) chart {
	var mostClicks int64
	for _, bucket := range report.Series {
		mostClicks = max(mostClicks, bucket.Clicks)
	}
	clicksPerStep := roundUpToNiceNumber((mostClicks + gridSteps - 1) / gridSteps)

	var c chart
	for i := range int64(gridSteps + 1) {
		line := gridLine{Y: percentOf(i, gridSteps), Clicks: (gridSteps - i) * clicksPerStep}
		c.GridLines = append(c.GridLines, line)
	}

	width := 100 / float64(len(report.Series))
	ticks := newTicks(report)
	for i, bucket := range report.Series {
		col := newColumn(bucket, float64(i)*width, width, gridSteps*clicksPerStep)
		col.Label = bucketLabel(report, i)
		col.Tick = ticks[i]
		c.Columns = append(c.Columns, col)
	}
	return c
}

// newColumn lays out the bars of one interval. A bar of axisClicks would reach the top of the chart.
func newColumn(bucket stats.Bucket, x, width float64, axisClicks int64) column {
	col := column{
		Start:    bucket.Start.Unix(),
		People:   bucket.Clicks - bucket.Bots,
		Bots:     bucket.Bots,
		X:        x,
		Width:    width,
		CenterX:  x + width/2,
		BarWidth: min(width*barFraction, maxBarWidth),
	}
	col.BarX = col.CenterX - col.BarWidth/2
	col.PeopleHeight = percentOf(col.People, axisClicks)
	col.PeopleY = 100 - col.PeopleHeight
	col.BotsHeight = percentOf(col.Bots, axisClicks)
	col.BotsY = col.PeopleY - col.BotsHeight
	return col
}

// roundUpToNiceNumber returns the smallest number that is at least n and reads well on an axis, such as 25 or 400.
// The result is at least 1.
func roundUpToNiceNumber(n int64) int64 {
	for powerOfTen := int64(1); ; powerOfTen *= 10 {
		for _, tenths := range []int64{10, 15, 20, 25, 30, 40, 50, 60, 80} {
			if nice := powerOfTen * tenths / 10; nice >= n {
				return nice
			}
		}
	}
}
