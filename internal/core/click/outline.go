package click

// Outline is what a reader needs to know of an encoded aggregate before it merges it.
type Outline struct {
	// FirstQuarter and LastQuarter are the starts of the earliest and the latest quarter-hour
	// that have clicks.
	FirstQuarter, LastQuarter int64
	// HasTargets is true if clicks are counted by target, because their link had rules or a split.
	HasTargets bool
}

// OutlineOf returns the Outline of an encoded aggregate.
func OutlineOf(encoded []byte) (Outline, error) {
	var outline Outline
	isFirst := true
	targetsField := Targets.field()
	r := fieldReader{data: encoded}
	for r.next() {
		switch r.field {
		case targetsField:
			outline.HasTargets = true
		case fieldAggregateQuarter:
			q, err := decodeQuarter(r.bytes)
			if err != nil {
				return Outline{}, err
			}
			if isFirst || q.Start < outline.FirstQuarter {
				outline.FirstQuarter = q.Start
			}
			outline.LastQuarter = max(outline.LastQuarter, q.Start)
			isFirst = false
		}
	}
	return outline, r.err
}
