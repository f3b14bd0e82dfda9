package click

import (
	"cmp"
	"slices"
)

// QuarterCounter counts single clicks by quarter-hour, which costs far less than a Summary of
// them. It is not safe for concurrent use.
type QuarterCounter struct {
	quarters map[int64]*Quarter // by their start
}

// NewQuarterCounter returns a QuarterCounter that has counted nothing.
func NewQuarterCounter() *QuarterCounter { return &QuarterCounter{quarters: map[int64]*Quarter{}} }

// Add counts some more clicks.
func (c *QuarterCounter) Add(matches *Matches) {
	var quarter *Quarter
	for _, row := range matches.rows {
		start := Floor(matches.block.unixTime(row), QuarterSeconds)
		if quarter == nil || quarter.Start != start {
			quarter = c.quarter(start)
		}
		quarter.Clicks++
		if matches.block.isBot(row) {
			quarter.Bots++
		}
	}
}

func (c *QuarterCounter) quarter(start int64) *Quarter {
	quarter := c.quarters[start]
	if quarter == nil {
		quarter = &Quarter{Start: start}
		c.quarters[start] = quarter
	}
	return quarter
}

// Quarters returns the quarter-hours that have clicks, in order of time.
func (c *QuarterCounter) Quarters() []Quarter {
	var quarters []Quarter
	for _, quarter := range c.quarters {
		quarters = append(quarters, *quarter)
	}
	slices.SortFunc(quarters, func(a, b Quarter) int { return cmp.Compare(a.Start, b.Start) })
	return quarters
}
