package click

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"atajo/internal/core/link"
)

// MaxUTMBytes is how much of a UTM value is kept. Visitors choose these values, so the
// limit bounds what each click can cost.
const MaxUTMBytes = 100

// UTM holds the campaign values of a click, as plain text. An empty one was not given.
type UTM struct {
	Source, Medium, Campaign string
}

// utmPrefix begins the name of each UTM parameter.
const utmPrefix = "utm_"

// RawUTM returns the UTM values in a query string, still percent-encoded. They alias
// query. Of a repeated parameter, the first that has a value counts.
func RawUTM(query string) UTM {
	var raw UTM
	if !strings.Contains(query, utmPrefix) {
		return raw
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case name == utmPrefix+"source" && raw.Source == "":
			raw.Source = value
		case name == utmPrefix+"medium" && raw.Medium == "":
			raw.Medium = value
		case name == utmPrefix+"campaign" && raw.Campaign == "":
			raw.Campaign = value
		}
	}
	return raw
}

// Decode returns the text of values that RawUTM returned, cleaned by CleanUTM.
func (raw UTM) Decode() UTM {
	return UTM{Source: decodeUTM(raw.Source), Medium: decodeUTM(raw.Medium), Campaign: decodeUTM(raw.Campaign)}
}

func decodeUTM(raw string) string {
	if !strings.Contains(raw, "%") && !strings.Contains(raw, "+") {
		return CleanUTM(raw) // These two searches are much faster than the one that QueryUnescape makes.
	}
	text, err := url.QueryUnescape(raw)
	if err != nil {
		text = raw // A stray percent sign, as in "50%off", is text.
	}
	return CleanUTM(text)
}

// CleanUTM returns the name under which a UTM value is counted. That has no control
// characters, invalid UTF-8 or outer spaces, and at most MaxUTMBytes.
func CleanUTM(value string) string {
	if !isPrintableASCII(value) {
		value = strings.Map(dropControl, strings.ToValidUTF8(value, ""))
	}
	value = strings.TrimSpace(value)
	if len(value) > MaxUTMBytes {
		value = strings.TrimSpace(strings.ToValidUTF8(value[:MaxUTMBytes], ""))
	}
	return value
}

func isPrintableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

func dropControl(r rune) rune {
	if unicode.IsControl(r) {
		return -1
	}
	return r
}

// UTMOfTarget returns the UTM values that a visitor gets with one of a link's targets:
// the link's own, and else those in the URL. target may be a TargetName.
func UTMOfTarget(route *link.Route, target string) UTM {
	target, _, _ = strings.Cut(target, "…") // URLs are ASCII, so this begins a TargetName's suffix.
	target, _, _ = strings.Cut(target, "#")
	_, query, _ := strings.Cut(target, "?")
	utm := RawUTM(query).Decode()
	if route.Options == nil {
		return utm
	}
	own := &route.Options.UTM
	return UTM{
		Source:   cmp.Or(CleanUTM(own.Source), utm.Source),
		Medium:   cmp.Or(CleanUTM(own.Medium), utm.Medium),
		Campaign: cmp.Or(CleanUTM(own.Campaign), utm.Campaign),
	}
}
