package click

// These bound the lists of a Summary.
const (
	MaxSummaryNames = 2000
	MaxSummaryLinks = 250_000
	// MaxCountedVisitors is the most visitors that are counted one by one. Beyond that, over
	// 1% of them would share their VisitorHash with another, and an estimate is closer.
	MaxCountedVisitors = 100_000
)

// Summary holds the counts of a Selection of single clicks.
type Summary struct {
	// Quarters holds the quarter-hours that have clicks, in order of time.
	Quarters []Quarter
	// Names ranks the names of each dimension except Targets. As in an aggregate, BotNames
	// counts only bots, and the others count only people.
	Names [NumDimensions]Ranking[string]
	// Links ranks the IDs of links, by the clicks of people and bots.
	Links Ranking[int64]
	// Targets counts the clicks of people. It is set only if the Selection has a single link.
	Targets  map[TargetID]int64
	Visitors Visitors
}

// Ranking lists the most clicked keys, which are names or links.
type Ranking[K comparable] struct {
	// Top is ordered by descending clicks, and then by key. Each count is exact.
	Top []Ranked[K]
	// UnlistedMax is the most clicks that a key which is not in Top can have. It is 0 if Top
	// has every key.
	UnlistedMax int64
}

// Ranked is the number of clicks that one key has.
type Ranked[K comparable] struct {
	Key    K
	Clicks int64
}

// Visitors is the set of people who made some clicks.
type Visitors struct {
	// Hashes has no duplicates. Unless IsSample is true, it has every visitor.
	Hashes []VisitorHash
	// IsSample is true if there are more than MaxCountedVisitors. Hashes then has, for each
	// value of the first VisitorSampleBits bits, only the lowest hash that begins with them. A
	// HyperLogLog of those is the same as one of all visitors.
	IsSample bool
}

// VisitorSampleBits is explained at Visitors.IsSample.
const VisitorSampleBits = sketchPrecision

// Count returns the number of visitors, which is an estimate if v.IsSample is true.
func (v Visitors) Count() int64 {
	if !v.IsSample {
		return int64(len(v.Hashes))
	}
	sketch := newSketch()
	for _, hash := range v.Hashes {
		sketch.InsertHash(hash.sketchInput())
	}
	return int64(sketch.Estimate())
}
