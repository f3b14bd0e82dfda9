package dashboard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/page"
)

// changeRow is a change to one field, in words. A value has a line for each of its parts, and none if it is empty.
type changeRow struct {
	Label    string
	From, To []string
	Note     string // takes the place of the values, if it is set
}

// Changes puts the changes of a link's version or of an audit entry into words, the destination first.
func (v view) Changes(changes audit.Changes) []changeRow {
	names := changes.Names()
	if i := slices.Index(names, "url"); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, "url")
	}
	rows := make([]changeRow, len(names))
	for i, name := range names {
		change := changes[name]
		row := changeRow{Label: fieldLabel(name)}
		switch {
		case change.Redacted:
			row.Note = "Changed; the values are not shown"
		case name == "hasPassword":
			row.Note = describePasswordChange(audit.Decode[bool](change.From), audit.Decode[bool](change.To))
		case bytes.Equal(change.From, change.To): // It only says what the entry is about, such as which member.
			row.To = v.describeValue(name, change.To)
		default:
			row.From = v.describeValue(name, change.From)
			row.To = v.describeValue(name, change.To)
		}
		rows[i] = row
	}
	return rows
}

// fieldLabel returns what the dashboard calls a field of the API. By default "rateLimit" becomes "Rate limit".
func fieldLabel(name string) string {
	labels := map[string]string{
		"url":          "Destination",
		"expiresAt":    "Expiry",
		"deleteAt":     "Time of deletion",
		"externalId":   "External ID",
		"startsAt":     "Start",
		"maxClicks":    "Click limit",
		"expiredUrl":   "Destination afterwards",
		"hasPassword":  "Password",
		"forwardQuery": "Forwards the query",
		"confirm":      "Confirm with a button",
		"forwardPath":  "Forwards the path",
		"utm":          "Campaign",

		"appleAppSiteAssociation": "File for iOS",
		"assetLinks":              "File for Android",
	}
	var words strings.Builder
	for _, letter := range name {
		if unicode.IsUpper(letter) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(letter))
	}
	spelled := strings.ReplaceAll(words.String(), " url", " URL")
	return cmp.Or(labels[name], strings.TrimSuffix(page.Sentence(spelled), "."))
}

func describePasswordChange(had, has bool) string {
	switch {
	case !has:
		return "Removed"
	case had:
		return "Replaced"
	default:
		return "Set"
	}
}

// describeValue returns the lines for one value of a field.
func (v view) describeValue(name string, value json.RawMessage) []string {
	var lines []string
	switch name {
	case "rules":
		for _, rule := range audit.Decode[[]link.Rule](value) {
			lines = append(lines, "Visitors "+describeConditions(rule.If)+": "+rule.URL)
		}
	case "split":
		split := audit.Decode[[]link.Variant](value)
		for _, variant := range split {
			share := formatShare(variant.Weight, totalWeight(split))
			lines = append(lines, fmt.Sprintf("%s (weight %d): %s", share, variant.Weight, variant.URL))
		}
	case "utm":
		values := audit.Decode[map[string]string](value)
		for _, part := range []string{"source", "medium", "campaign", "term", "content"} {
			if values[part] != "" {
				lines = append(lines, fieldLabel(part)+": "+values[part])
			}
		}
	case "appleAppSiteAssociation", "assetLinks":
		const maxShownRunes = 2000
		if string(value) != "null" {
			lines = append(lines, truncate(maxShownRunes, string(value)))
		}
	case "expiresAt", "startsAt", "deleteAt":
		if t := audit.Decode[time.Time](value); !t.IsZero() {
			lines = append(lines, v.Time(t))
		}
	default:
		if text := describePlainValue(audit.Decode[any](value)); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}

func describePlainValue(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case bool:
		if value {
			return "Yes"
		}
		return "No"
	case float64:
		return humanize.Commaf(value)
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = describePlainValue(item)
		}
		return strings.Join(items, ", ")
	default:
		return fmt.Sprint(value)
	}
}

// Via says by which way an actor came, as in "through the API, with key 7". It is empty if the actor's name says it
// all, or if it is not known.
func (view) Via(actor audit.Actor) string {
	ways := map[auth.FrontEnd]string{
		auth.FrontEndAPI:       "through the API",
		auth.FrontEndDashboard: "in the dashboard",
		auth.FrontEndShlink:    "through the Shlink API",
		auth.FrontEndYOURLS:    "through the YOURLS API",
	}
	if actor.KeyID == 0 {
		return ways[actor.FrontEnd]
	}
	return fmt.Sprintf("%s, with key %d", ways[actor.FrontEnd], actor.KeyID)
}
