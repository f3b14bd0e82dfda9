package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/api"
)

func (env commandEnv) toAPILink(l *link.Link) api.Link {
	return api.ShowLinkTo(env.principal, l, env.Services)
}

// printLink prints everything about a link.
func (env commandEnv) printLink(l *link.Link) error {
	apiLink := env.toAPILink(l)
	return env.printResult(apiLink, "%s", formatLink(l, apiLink))
}

// formatLink returns a line with a label and a value for each field of a link that is set.
func formatLink(l *link.Link, apiLink api.Link) string {
	var lines []string
	add := func(label string, value any) {
		lines = append(lines, fmt.Sprintf("%-14s %v", label, value))
	}
	addIf := func(isSet bool, label string, value any) {
		if isSet {
			add(label, value)
		}
	}

	options := l.Opts()
	add("Short URL", apiLink.ShortURL)
	add("Target", l.URL)
	addIf(l.Title != "", "Title", l.Title)
	addIf(l.ExternalID != "", "External ID", l.ExternalID)
	addIf(len(l.Tags) > 0, "Tags", strings.Join(l.Tags, ", "))
	add("Status", apiLink.Status)
	for _, block := range apiLink.BlockedBy {
		add("Blocked by", formatBlock(block))
	}
	addIf(l.Locked, "Locked", "yes")
	add("Clicks", l.Clicks)
	addIf(l.Bots > 0, "Bot clicks", l.Bots)
	addIf(!l.FirstClickedAt.IsZero(), "First click", formatLocalTime(l.FirstClickedAt))
	addIf(!l.LastClickedAt.IsZero(), "Last click", formatLocalTime(l.LastClickedAt))
	addIf(l.Owner != auth.NoOwner, "Owner", l.OwnerName)
	add("Created", formatLocalTime(l.CreatedAt))
	addIf(l.CreatedBy != "" && l.CreatedBy != l.OwnerName, "Created by", l.CreatedBy)
	addIf(l.Maker != "", "Maker", l.Maker)
	add("Version", l.Version)
	addIf(l.Version > 1, "Changed", formatLocalTime(l.UpdatedAt))
	addIf(!options.StartsAt.IsZero(), "Starts", formatLocalTime(options.StartsAt))
	addIf(!l.ExpiresAt.IsZero(), "Expires", formatLocalTime(l.ExpiresAt))
	addIf(!options.DeleteAt.IsZero(), "Delete at", formatLocalTime(options.DeleteAt))
	addIf(options.MaxClicks > 0, "Click limit", fmt.Sprintf("%d, of which %d spent", options.MaxClicks, l.Spent))
	addIf(options.ExpiredURL != "", "When expired", options.ExpiredURL)
	addIf(apiLink.HasPassword, "Password", "yes")
	addIf(options.Confirm, "Confirm", "yes")
	addIf(options.ForwardQuery, "Forward query", "yes")
	addIf(options.ForwardPath, "Forward path", "yes")
	addIf(options.RedirectStatus != 0, "Redirect", options.RedirectStatus)
	addIf(options.UTM.Source != "", "UTM source", options.UTM.Source)
	addIf(options.UTM.Medium != "", "UTM medium", options.UTM.Medium)
	addIf(options.UTM.Campaign != "", "UTM campaign", options.UTM.Campaign)
	addIf(options.UTM.Term != "", "UTM term", options.UTM.Term)
	addIf(options.UTM.Content != "", "UTM content", options.UTM.Content)
	for _, rule := range options.Rules {
		add("Rule", formatRule(rule))
	}
	for _, variant := range options.Split {
		add("Split", fmt.Sprintf("%d to %s", variant.Weight, variant.URL))
	}
	return strings.Join(lines, "\n")
}

// formatBlock returns a block's host or URL, and the list that has it.
func formatBlock(block api.BlockMatch) string {
	name := cmp.Or(block.URL, block.Host)
	if block.List == "" {
		return name
	}
	return name + ", in the blocklist " + block.List
}

// formatRule returns the conditions that a rule has and its target, such as "[DE AT] [mobile] to https://example.com".
func formatRule(rule link.Rule) string {
	conditions := fmt.Sprint(rule.If.Country, rule.If.Language, rule.If.Device, rule.If.System)
	withoutEmptyLists := strings.ReplaceAll(conditions, "[]", "")
	return collapseSpace(withoutEmptyLists) + " to " + rule.URL
}

func formatLocalTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }
