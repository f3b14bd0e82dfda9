package cli

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// formatActor returns who did something and how, such as "ana (api, key 7)".
func formatActor(actor audit.Actor) string {
	switch {
	case actor.KeyID != 0:
		return fmt.Sprintf("%s (%s, key %d)", actor.Name, actor.FrontEnd, actor.KeyID)
	case actor.FrontEnd == "", actor.Name == audit.CommandLineActor, actor.Name == audit.ServerActor:
		return actor.Name
	default:
		return fmt.Sprintf("%s (%s)", actor.Name, actor.FrontEnd)
	}
}

// formatChanges returns an indented line for each change, each after a newline.
func formatChanges(changes audit.Changes) string {
	var text strings.Builder
	for _, name := range changes.Names() {
		fmt.Fprintf(&text, "\n    %s: %s", name, formatChange(name, changes[name]))
	}
	return text.String()
}

func formatChange(name string, change audit.Change) string {
	switch {
	case change.Redacted:
		return "(redacted)"
	case name == "hasPassword" && string(change.From) == string(change.To):
		return "true, with another password"
	case string(change.From) == "null" || string(change.From) == string(change.To):
		return formatValue(name, change.To)
	default:
		return formatValue(name, change.From) + " -> " + formatValue(name, change.To)
	}
}

// formatValue returns one value of a field on one line.
func formatValue(name string, value json.RawMessage) string {
	var parts []string
	switch name {
	case "rules":
		for _, rule := range audit.Decode[[]link.Rule](value) {
			parts = append(parts, formatRule(rule))
		}
	case "split":
		for _, variant := range audit.Decode[[]link.Variant](value) {
			parts = append(parts, fmt.Sprintf("%d to %s", variant.Weight, variant.URL))
		}
	case "tags":
		parts = audit.Decode[[]string](value)
	case "utm":
		values := audit.Decode[map[string]string](value)
		for _, key := range []string{"source", "medium", "campaign", "term", "content"} {
			if values[key] != "" {
				parts = append(parts, key+"="+values[key])
			}
		}
	case "expiresAt", "startsAt":
		if t := audit.Decode[time.Time](value); !t.IsZero() {
			parts = append(parts, formatLocalTime(t))
		}
	default:
		if text := audit.Decode[string](value); text != "" {
			parts = append(parts, text)
		} else if encoded := string(value); encoded != "null" && encoded != `""` {
			parts = append(parts, encoded)
		}
	}
	if len(parts) == 0 {
		return "(none)"
	}
	return printable(strings.Join(parts, ", "))
}

// printable quotes text if it has a character that a terminal would hide or act on. Some of the log's text comes from
// people who have no account.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
