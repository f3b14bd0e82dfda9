package sheet

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// step is one step on the path from a JSON document to its records.
type step struct {
	kind stepKind
	name string // of a namedMember
}

type stepKind uint8

const (
	namedMember stepKind = iota
	everyElement
	everyMember
)

// candidate is a place where the records may be.
type candidate struct {
	path  []step // empty if the value itself is a record
	score int    // 0 if there are none; higher the more of their names are known
}

func (c candidate) isRecord() bool { return c.score > 0 && len(c.path) == 0 }

func (c candidate) under(s step) candidate {
	return candidate{append([]step{s}, c.path...), c.score}
}

// findRecords returns the path from each document of a file to its records.
func (o Options) findRecords(sample string) []step {
	decoder := json.NewDecoder(strings.NewReader(sample))
	var documents []any
	for ok := true; ok && decoder.More() && len(documents) < headerSearchRows; {
		var document any
		document, ok = decodePartly(decoder, 0)
		documents = append(documents, document)
	}
	found := o.locate(documents[0], true)
	if len(documents) > 1 {
		found = o.locateAmong(documents)
	}
	if _, isArray := documents[0].([]any); isArray && found.score == 0 {
		return []step{{kind: everyElement}}
	}
	return found.path
}

// decodePartly decodes the next value as far as the sample goes. ok is false if
// the value is cut off, broken or nested too deeply.
func decodePartly(decoder *json.Decoder, depth int) (value any, ok bool) {
	const maxDepth = 32
	token, err := decoder.Token()
	if _, isContainer := token.(json.Delim); !isContainer || depth == maxDepth {
		return token, err == nil && !isContainer
	}
	isObject := token == json.Delim('{')
	object, array := map[string]any{}, []any{}
	for ok = true; ok && decoder.More(); {
		var name json.Token
		if isObject {
			name, _ = decoder.Token() // an error comes again with the value
		}
		value, ok = decodePartly(decoder, depth+1)
		if text, isName := name.(string); isName {
			object[text] = value
		} else if len(array) < headerSearchRows {
			array = append(array, value)
		}
	}
	_, err = decoder.Token()
	if isObject {
		return object, ok && err == nil
	}
	return array, ok && err == nil
}

// locate finds the records in a value. mayBePairs allows an object such as
// {"wiki": "https://..."} to be read as codes with their targets.
func (o Options) locate(value any, mayBePairs bool) candidate {
	switch value := value.(type) {
	case []any:
		return o.locateAmong(value).under(step{kind: everyElement})
	case map[string]any:
		return o.locateInObject(value, mayBePairs)
	}
	return candidate{}
}

// locateAmong searches the elements of an array. If one is a record then all are,
// whatever lists they hold.
func (o Options) locateAmong(elements []any) (best candidate) {
	for _, element := range elements {
		found := o.locate(element, false)
		cells, _ := element.([]any)
		object, _ := element.(map[string]any)
		switch {
		case isURLValue(element), !found.isRecord() && o.hasNamedURL(object):
			found = candidate{score: 1}
		case slices.ContainsFunc(cells, isURLValue) && len(filterURLs(cells)) < max(3, len(cells)):
			found = candidate{score: 2}
		}
		if found.isRecord() != best.isRecord() {
			if found.isRecord() {
				best = found
			}
		} else if found.score > best.score {
			best = found
		}
	}
	return best
}

func (o Options) locateInObject(object map[string]any, mayBePairs bool) candidate {
	var records, unnamedURLs, recordScore int
	for name, value := range object {
		if member, _ := value.(map[string]any); o.recordScore(member) > 0 {
			records++
			recordScore = max(recordScore, o.recordScore(member))
		}
		if isURLValue(value) && o.KindOf(name) != URLName {
			unnamedURLs++
		}
	}
	var inner candidate
	for _, name := range slices.Sorted(maps.Keys(object)) {
		found := o.locate(object[name], records == 1)
		winsTie := found.score == inner.score && o.KindOf(name) == URLName // such as "links"
		if len(found.path) > 0 && found.score > 0 && (found.score > inner.score || winsTie) {
			inner = found.under(step{name: name})
		}
	}

	own := o.recordScore(object)
	keyed := []step{{kind: everyMember}}
	switch {
	case 2*records > len(object) && (records > 1 || inner.score == 0):
		return candidate{keyed, recordScore}
	case inner.score > 0 && inner.score >= own:
		return inner
	case mayBePairs && unnamedURLs > 0 && 2*(unnamedURLs+records) >= len(object) && !o.hasRecordNames(object):
		return candidate{keyed, 2}
	}
	return candidate{score: own}
}

// hasNamedURL reports whether an object has a URL under a name for URLs.
func (o Options) hasNamedURL(object map[string]any) bool {
	for name, value := range object {
		if isURLValue(value) && o.KindOf(name) == URLName {
			return true
		}
	}
	return false
}

// hasRecordNames reports whether an object has a named URL, and another known member that is no URL.
func (o Options) hasRecordNames(object map[string]any) bool {
	for name, value := range object {
		if !isURLValue(value) && o.KindOf(name) != UnknownName {
			return o.hasNamedURL(object)
		}
	}
	return false
}

// recordScore is 0 for an object without a URL, and otherwise rises with its known names.
func (o Options) recordScore(object map[string]any) int {
	var names []string
	hasURL := false
	note := func(name string, value any) {
		_, isText := value.(string)
		hasURL = hasURL || isURLValue(value) || (isText && o.KindOf(name) == URLName)
		names = append(names, name)
	}
	for name, value := range object {
		if _, isList := value.([]any); !isList {
			note(name, value)
		}
		nested, _ := value.(map[string]any)
		for inner, value := range nested {
			if len(object) < MaxColumns && o.KindOf(name+"."+inner) != UnknownName {
				note(name+"."+inner, value)
			}
		}
	}
	if !hasURL {
		return 0
	}
	return 1 + o.score(names)
}

func isURLValue(value any) bool {
	text, _ := value.(string)
	return HasHost(text)
}

func filterURLs(values []any) []any {
	return slices.DeleteFunc(slices.Clone(values), func(value any) bool { return !isURLValue(value) })
}
