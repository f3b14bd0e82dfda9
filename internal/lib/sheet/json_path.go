package sheet

import (
	"maps"
	"slices"
)

// pathStep is one step on the path from a JSON document to its records.
type pathStep struct {
	kind stepKind
	name string // set only for a namedMember
}

type stepKind uint8

const (
	namedMember  stepKind = iota // descend into one member of an object
	everyElement                 // descend into each element of an array
	everyMember                  // read each member of an object as a record; this is always the last step
)

// candidate is a place in a JSON value where the records may be.
type candidate struct {
	// path leads from the value to the records. It is empty if the value itself is a record.
	path []pathStep
	// score is 0 if there are no records. It is higher the more the records look like a table with known columns.
	score int
}

// These are the scores of records that have no column names to score.
const (
	loneURLScore = 1 // a URL alone
	cellsScore   = 2 // a URL with other values: an array of cells, or a key and its URL
)

func (c candidate) isRecord() bool { return c.score > 0 && len(c.path) == 0 }

// via returns the candidate as it is seen from the parent value, which reaches it by the step.
func (c candidate) via(step pathStep) candidate {
	return candidate{path: append([]pathStep{step}, c.path...), score: c.score}
}

// findRecords returns the path from each document of a file to its records, judging by the file's sample.
func (o Options) findRecords(sample string) []pathStep {
	documents := decodeSample(sample)
	best := o.search(documents[0], true)
	if len(documents) > 1 {
		best = o.searchElements(documents)
	}
	if _, isArray := documents[0].([]any); isArray && best.score == 0 {
		return []pathStep{{kind: everyElement}}
	}
	return best.path
}

// search returns the most likely place of the records in a value. allowPairs lets an object such as
// {"wiki": "https://..."} be read as keys and their URLs, with one record in each member.
func (o Options) search(value any, allowPairs bool) candidate {
	switch value := value.(type) {
	case []any:
		return o.searchElements(value).via(pathStep{kind: everyElement})
	case map[string]any:
		return o.searchObject(value, allowPairs)
	default:
		return candidate{}
	}
}

// searchElements returns the best candidate among the elements of an array. If any element is itself a record, all
// are taken as records, whatever arrays they hold.
func (o Options) searchElements(elements []any) candidate {
	var best candidate
	for _, element := range elements {
		found := o.searchElement(element)
		isFirstRecord := found.isRecord() && !best.isRecord()
		isBetterOfSameKind := found.isRecord() == best.isRecord() && found.score > best.score
		if isFirstRecord || isBetterOfSameKind {
			best = found
		}
	}
	return best
}

// searchElement is like search, but accepts more kinds of value as a record, since an array is where records are
// expected.
func (o Options) searchElement(element any) candidate {
	if isURLValue(element) {
		return candidate{score: loneURLScore}
	}
	if array, ok := element.([]any); ok && isArrayOfCells(array) {
		return candidate{score: cellsScore}
	}
	found := o.search(element, false)
	if object, ok := element.(map[string]any); ok && !found.isRecord() && o.hasNamedURL(object) {
		return candidate{score: loneURLScore}
	}
	return found
}

// isArrayOfCells reports whether an array looks like one row. It must hold a URL, but if it holds three or more and
// nothing else, it is a list of records.
func isArrayOfCells(array []any) bool {
	const minListLength = 3
	urls := 0
	for _, value := range array {
		if isURLValue(value) {
			urls++
		}
	}
	isListOfURLs := urls >= minListLength && urls == len(array)
	return urls > 0 && !isListOfURLs
}

// searchObject decides whether an object is a map of records, a wrapper around records, a map from keys to URLs, or
// a single record.
func (o Options) searchObject(object map[string]any, allowPairs bool) candidate {
	var (
		records         int // members that look like records
		bestRecordScore int
		unnamedURLs     int // members that are URLs, but not under a URLName
	)
	for name, value := range object {
		member, _ := value.(map[string]any)
		if score := o.recordScore(member); score > 0 {
			records++
			bestRecordScore = max(bestRecordScore, score)
		}
		if isURLValue(value) && o.KindOf(name) != URLName {
			unnamedURLs++
		}
	}
	// If only one member looks like a record, it may really be a map from keys to URLs.
	nested := o.searchMembers(object, records == 1)
	ownScore := o.recordScore(object)

	isMostlyRecords := 2*records > len(object)
	isMostlyPairs := unnamedURLs > 0 && 2*(unnamedURLs+records) >= len(object)
	switch {
	case isMostlyRecords && (records > 1 || nested.score == 0):
		return candidate{path: []pathStep{{kind: everyMember}}, score: bestRecordScore}
	case nested.score > 0 && nested.score >= ownScore:
		return nested
	case allowPairs && isMostlyPairs && !o.hasRecordNames(object):
		return candidate{path: []pathStep{{kind: everyMember}}, score: cellsScore}
	default:
		return candidate{score: ownScore}
	}
}

// searchMembers returns the best collection of records inside one member of an object. A tie goes to a member with a
// URLName, such as "links".
func (o Options) searchMembers(object map[string]any, allowPairs bool) candidate {
	var best candidate
	for _, name := range slices.Sorted(maps.Keys(object)) {
		found := o.search(object[name], allowPairs)
		if found.score == 0 || found.isRecord() {
			continue
		}
		winsTie := found.score == best.score && o.KindOf(name) == URLName
		if found.score > best.score || winsTie {
			best = found.via(pathStep{kind: namedMember, name: name})
		}
	}
	return best
}

// hasNamedURL reports whether an object has a URL under a URLName.
func (o Options) hasNamedURL(object map[string]any) bool {
	for name, value := range object {
		if isURLValue(value) && o.KindOf(name) == URLName {
			return true
		}
	}
	return false
}

// hasRecordNames reports whether an object has both a URL under a URLName, and a known member that is not a URL.
func (o Options) hasRecordNames(object map[string]any) bool {
	for name, value := range object {
		if !isURLValue(value) && o.KindOf(name) != UnknownName {
			return o.hasNamedURL(object)
		}
	}
	return false
}

// recordScore returns how much an object looks like a record. It is 0 if the object has no URL, and otherwise rises
// with the number of known names. Arrays do not count. The members of a nested object count under names such as
// "meta.title", if those are known.
func (o Options) recordScore(object map[string]any) int {
	var names []string
	hasURL := false
	addField := func(name string, value any) {
		names = append(names, name)
		_, isString := value.(string)
		hasURL = hasURL || isURLValue(value) || (isString && o.KindOf(name) == URLName)
	}
	for name, value := range object {
		if _, isArray := value.([]any); !isArray {
			addField(name, value)
		}
		nested, _ := value.(map[string]any)
		for nestedName, nestedValue := range nested {
			// An object with more members than a row can have is not a record, so they are not worth looking up.
			if len(object) < MaxColumns && o.KindOf(name+"."+nestedName) != UnknownName {
				addField(name+"."+nestedName, nestedValue)
			}
		}
	}
	if !hasURL {
		return 0
	}
	return loneURLScore + o.headerScore(names)
}

// isURLValue reports whether a JSON value is a string that HasHost.
func isURLValue(value any) bool {
	text, _ := value.(string)
	return HasHost(text)
}
