package webhooks

import (
	"bytes"
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// echoNote stands for the part of an answer that is not kept.
const echoNote = "[the rest repeats the message]"

// answerPart matches the stretches of an answer that are kept or dropped as a whole.
var answerPart = regexp.MustCompile(`[^\s",:<>]+`)

// escapes matches runs of the escapes of JSON and of URLs.
var escapes = regexp.MustCompile(`(\\u[[:xdigit:]]{4}|\\[nrt])+|(%[[:xdigit:]]{2})+`)

// withoutEcho returns an endpoint's answer up to the first word that it shares with the text in a message's body.
// Answers are stored, and some endpoints quote the request, so a link's text would otherwise outlive the link.
func withoutEcho(answer string, body []byte) string {
	starts := map[string]int{} // of the first part that has each word
	for _, part := range slices.Backward(answerPart.FindAllStringIndex(answer, -1)) {
		text := unescape(answer[part[0]:part[1]])
		for word := range strings.FieldsFuncSeq(text, isBetweenWords) {
			starts[word] = part[0]
		}
	}
	if len(starts) == 0 {
		return answer
	}

	end := len(answer)
	for text := range linkTexts(body) {
		for word := range bytes.FieldsFuncSeq(text, isBetweenWords) {
			if start, isShared := starts[string(word)]; isShared {
				end = min(end, start)
			}
		}
	}
	if end == len(answer) {
		return answer
	}
	return answer[:end] + echoNote
}

func isBetweenWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }

// unescape decodes the escapes of JSON and of URLs, wherever they are in text.
func unescape(text string) string {
	return escapes.ReplaceAllStringFunc(text, func(run string) (decoded string) {
		// Neither can fail on what the pattern matches.
		if run[0] == '%' {
			decoded, _ = url.PathUnescape(run)
		} else {
			_ = json.Unmarshal([]byte(`"`+run+`"`), &decoded)
		}
		return decoded
	})
}

// linkTexts yields the strings in compact JSON, except for the names of fields, and for values that deleting a link
// need not remove. Decoding the JSON would take as long as building the message did.
func linkTexts(body []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var field []byte
		for text, rest := nextString(body); rest != nil; text, rest = nextString(rest) {
			if bytes.HasPrefix(rest, []byte(":")) {
				field = text
				continue
			}
			if outlivesLink(field) {
				continue
			}
			if bytes.ContainsAny(text, `\%`) {
				text = []byte(unescape(string(text)))
			}
			if !yield(text) {
				return
			}
		}
	}
}

// nextString returns the contents of the first string in JSON, and what follows it. rest is nil if there is none.
func nextString(data []byte) (text, rest []byte) {
	_, data, _ = bytes.Cut(data, []byte(`"`))
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return data[:i], data[i+1:]
		}
	}
	return nil, nil
}

// outlivesLink reports whether the audit log or the statistics keep a field's value anyway.
func outlivesLink(field []byte) bool {
	switch string(field) {
	case "type", "timestamp", "id", "at", "code", "domain", "shortUrl", "owner", "status":
		return true
	default:
		return bytes.HasSuffix(field, []byte("At"))
	}
}
