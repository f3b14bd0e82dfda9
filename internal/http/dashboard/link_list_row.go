package dashboard

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/link"
)

const (
	// maxRowTargets is how many variants of a split a row shows. The link's page has them all.
	maxRowTargets = 3
	// maxRowTargetLength is how many characters of a target a row shows. Up to that length a target wraps, because two
	// may differ anywhere.
	maxRowTargetLength = 200
)

// listRow is one link in the list of links.
type listRow struct {
	*link.Link

	Targets     []rowTarget // Where visitors go, unless a rule matches.
	MoreTargets int         // How many variants of a split are left out of Targets.
	ExtraAnchor string      // The anchor of a missing row that this one stands in for, if any.
}

// rowTarget is an address to which a link sends visitors.
type rowTarget struct {
	Address string
	Share   string // The percentage of visitors, if the address is a variant of a split.
}

func (d *Dashboard) newListRows(found []*link.Link) []listRow {
	rows := make([]listRow, len(found))
	for i, l := range found {
		targets := rowTargets(l, d.Links.Status(l))
		shown := min(len(targets), maxRowTargets)
		rows[i] = listRow{Link: l, Targets: targets[:shown], MoreTargets: len(targets) - shown}
	}
	return rows
}

// rowTargets returns where a link with the given status sends the visitors whom no rule matches.
func rowTargets(l *link.Link, status link.Status) []rowTarget {
	options := l.Opts()
	hasEnded := status == link.StatusExpired || status == link.StatusExhausted
	if hasEnded && options.ExpiredURL != "" {
		return []rowTarget{{Address: options.ExpiredURL}}
	}
	if len(options.Split) == 0 {
		return []rowTarget{{Address: options.UTM.AddTo(l.URL)}}
	}
	total := totalWeight(options.Split)
	var targets []rowTarget
	for _, variant := range options.Split {
		share := formatShare(variant.Weight, total)
		targets = append(targets, rowTarget{Address: options.UTM.AddTo(variant.URL), Share: share})
	}
	return targets
}

// Anchor returns the HTML ID of the row.
func (row listRow) Anchor() string { return rowAnchor(row.ID) }

// Initial returns the first letter of the target's host, or "" if it has no host that starts with a letter or digit.
func (row listRow) Initial() string {
	target, err := url.Parse(row.Targets[0].Address)
	if err != nil {
		return ""
	}
	host := strings.TrimPrefix(link.DisplayHost(target.Hostname()), "www.")
	first, _ := utf8.DecodeRuneInString(host)
	if !unicode.In(first, unicode.Letter, unicode.Digit) {
		return ""
	}
	return string(unicode.ToUpper(first))
}

// Traits returns a short label for each option that changes what a visitor gets.
func (row listRow) Traits() []string {
	options := row.Opts()
	var traits []string
	if len(options.Rules) > 0 {
		traits = append(traits, english.Plural(len(options.Rules), "more target by rule", "more targets by rules"))
	}
	if len(options.Split) > 0 {
		traits = append(traits, "split")
	}
	if !options.UTM.IsZero() {
		traits = append(traits, "UTM")
	}
	if options.PasswordHash != "" {
		traits = append(traits, "password")
	}
	if options.Confirm {
		traits = append(traits, "confirm")
	}
	if options.MaxClicks > 0 {
		traits = append(traits, "click limit")
	}
	if options.ForwardPath {
		traits = append(traits, "forwards the path")
	}
	if options.RedirectStatus != 0 {
		traits = append(traits, "status "+strconv.Itoa(options.RedirectStatus))
	}
	return traits
}

// Parts returns the text of the address, cut at the places where a line may break.
func (t rowTarget) Parts() []string {
	var parts []string
	text := t.text()
	for {
		end := strings.IndexAny(text, "/?&") + 1
		if end == 0 {
			return append(parts, text)
		}
		parts = append(parts, text[:end])
		text = text[end:]
	}
}

func (t rowTarget) text() string { return shortenTarget(t.Address) }

// shortenTarget returns an address without "https://", and without its middle if it is very long. Its end is kept,
// because that is where the addresses of one campaign differ.
func shortenTarget(address string) string {
	runes := []rune(strings.TrimPrefix(address, "https://"))
	if len(runes) <= maxRowTargetLength {
		return string(runes)
	}
	const half = maxRowTargetLength / 2
	return string(runes[:half]) + "…" + string(runes[len(runes)-half:])
}
