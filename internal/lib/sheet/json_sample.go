package sheet

import (
	"encoding/json"
	"strings"
)

// decodeSample returns the first documents of a sample that matches jsonStart. The last one may be incomplete.
func decodeSample(sample string) []any {
	decoder := json.NewDecoder(strings.NewReader(sample))
	var documents []any
	for decoder.More() && len(documents) < sampleRows {
		document, complete := decodePartial(decoder, 0)
		documents = append(documents, document)
		if !complete {
			break
		}
	}
	return documents
}

// decodePartial decodes as much of the next value as it can, unlike Decoder.Decode, which returns nothing of a value
// that the end of the sample cuts off. It keeps only the first sampleRows elements of an array. complete is false if
// the value is cut off, invalid or nested too deeply.
func decodePartial(decoder *json.Decoder, depth int) (value any, complete bool) {
	const maxDepth = 32
	token, err := decoder.Token()
	if _, isDelimiter := token.(json.Delim); !isDelimiter {
		return token, err == nil
	}
	if depth == maxDepth {
		return token, false
	}

	if token == json.Delim('{') {
		value, complete = decodePartialMembers(decoder, depth+1)
	} else {
		value, complete = decodePartialElements(decoder, depth+1)
	}
	_, err = decoder.Token() // This consumes the closing bracket.
	return value, complete && err == nil
}

func decodePartialMembers(decoder *json.Decoder, depth int) (object map[string]any, complete bool) {
	object = map[string]any{}
	for decoder.More() {
		token, _ := decoder.Token() // After an error, decoding the value fails too.
		value, complete := decodePartial(decoder, depth)
		if name, ok := token.(string); ok {
			object[name] = value
		}
		if !complete {
			return object, false
		}
	}
	return object, true
}

func decodePartialElements(decoder *json.Decoder, depth int) (array []any, complete bool) {
	for decoder.More() {
		value, complete := decodePartial(decoder, depth)
		if len(array) < sampleRows {
			array = append(array, value)
		}
		if !complete {
			return array, false
		}
	}
	return array, true
}
