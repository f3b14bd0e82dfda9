package click

// maxCountedNames bounds the names of one dimension that a summarizer holds. With the longest
// names, which visitors can make up in four dimensions, they take 60 MiB in all.
const maxCountedNames = 75_000

// Summarize returns the Summary of the clicks that scan passes to its argument. If they have
// more distinct names or links than fit in memory, it calls scan a second time.
func Summarize(selection *Selection, scan func(add func(*Matches)) error) (*Summary, error) {
	s := newSummarizer(selection)
	if err := scan(s.add); err != nil {
		return nil, err
	}
	if s.hasForgotten() {
		s.restart()
		if err := scan(s.add); err != nil {
			return nil, err
		}
	}
	return s.summary(), nil
}

// summarizer holds the state of one call of Summarize.
type summarizer struct {
	quarters *QuarterCounter
	names    [NumDimensions]topCounter[string]
	links    topCounter[int64]
	targets  map[TargetID]int64 // nil unless there is a single link
	visitors visitorCounter

	// These are reused for each block.
	people, bots []int32 // rows
	counts       []int64 // indexed as the block's names are
}

func newSummarizer(selection *Selection) *summarizer {
	s := &summarizer{quarters: NewQuarterCounter(), links: newTopCounter[int64](MaxSummaryLinks)}
	for d := range s.names {
		s.names[d] = newTopCounter[string](maxCountedNames)
	}
	if _, ok := selection.SingleLink(); ok {
		s.targets = map[TargetID]int64{}
	}
	return s
}

func (s *summarizer) add(matches *Matches) {
	block := matches.block
	s.people = s.people[:0]
	s.bots = s.bots[:0]
	matches.eachGroup(func(g *blockGroup, rows []int32) {
		peopleBefore := len(s.people)
		s.addRows(block, rows)
		s.links.add(g.Link, int64(len(rows)))
		if people := len(s.people) - peopleBefore; s.targets != nil && people > 0 {
			s.targets[g.target] += int64(people)
		}
	})
	for d := range NumDimensions {
		switch d {
		case Targets:
		case BotNames:
			s.addNames(block, d, s.bots)
		default:
			s.addNames(block, d, s.people)
		}
	}
}

// addRows counts the times and the visitors of some rows, and sorts them into people and bots.
func (s *summarizer) addRows(block *Block, rows []int32) {
	var quarter *Quarter
	for _, row := range rows {
		if start := block.unixTime(row) / QuarterSeconds * QuarterSeconds; quarter == nil || quarter.Start != start {
			quarter = s.quarters.quarter(start)
		}
		quarter.Clicks++
		if block.isBot(row) {
			quarter.Bots++
			s.bots = append(s.bots, row)
		} else {
			s.visitors.add(block.visitor(row))
			s.people = append(s.people, row)
		}
	}
}

func (s *summarizer) addNames(block *Block, d Dimension, rows []int32) {
	if len(rows) == 0 {
		return
	}
	names := &block.names[d]
	s.counts = append(s.counts[:0], make([]int64, len(names.values)+1)...)
	if names.indexes.width == 0 {
		s.counts[names.indexes.base] = int64(len(rows))
	} else {
		for _, row := range rows {
			s.counts[names.indexes.at(int(row))]++
		}
	}

	if s.counts[0] > 0 {
		s.names[d].add("", s.counts[0])
	}
	for i, name := range names.values {
		if clicks := s.counts[i+1]; clicks > 0 {
			s.names[d].add(string(name), clicks)
		}
	}
}

func (s *summarizer) hasForgotten() bool {
	for d := range s.names {
		if s.names[d].forgottenMax > 0 {
			return true
		}
	}
	return s.links.forgottenMax > 0
}

// restart prepares the second pass. That counts everything again, because it may meet clicks
// that have arrived meanwhile.
func (s *summarizer) restart() {
	s.quarters = NewQuarterCounter()
	clear(s.targets)
	s.visitors = visitorCounter{}
	s.links.restart()
	for d := range s.names {
		s.names[d].restart()
	}
}

func (s *summarizer) summary() *Summary {
	summary := &Summary{Links: s.links.ranking(MaxSummaryLinks), Targets: s.targets, Visitors: s.visitors.visitors()}
	summary.Quarters = s.quarters.Quarters()
	for d := range s.names {
		summary.Names[d] = s.names[d].ranking(MaxSummaryNames)
	}
	return summary
}
