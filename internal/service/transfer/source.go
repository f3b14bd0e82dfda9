package transfer

import (
	"slices"
	"strings"

	"atajo/internal/core/link"
)

// source is the product that wrote a file, and what its links did that the file does not say.
type source struct {
	name string
	keys string // its files have all these columns, as columnKey spells them

	anyCase       bool
	forwardsQuery bool
}

// The sources whose rows need more than their columns' names say.
const (
	sourceAtajo  = "atajo"
	sourceShlink = "shlink"
	sourceGolink = "golink"
)

func sources() []source {
	return []source{
		{name: sourceShlink, keys: "shortcode longurl shorturl createdat visits", forwardsQuery: true},
		{name: sourceShlink, keys: "shortcode longurl datecreated", forwardsQuery: true},
		{name: sourceShlink, keys: "shortcode longurl tags domain title", forwardsQuery: true},
		{name: "dub", keys: "shortlink destinationurl createdat", anyCase: true, forwardsQuery: true},
		{name: "dub", keys: "shortlink destinationurl clicks", anyCase: true, forwardsQuery: true},
		{name: "dub", keys: "shortlink key url domain", anyCase: true, forwardsQuery: true},
		{name: "short.io", keys: "shorturl originalurl path", anyCase: true},
		{name: "short.io", keys: "shorturl originalurl title clicks", anyCase: true},
		{name: sourceGolink, keys: "short long created", anyCase: true, forwardsQuery: true},
		{name: sourceGolink, keys: "short long owner", anyCase: true, forwardsQuery: true},
		{name: "yourls", keys: "keyword url timestamp"},
		{name: "yourls", keys: "shorturl url timestamp ip"},
		{name: "kutt", keys: "address target visitcount"},
		{name: "chhoto", keys: "shortlink longlink hits"},
		{name: "bitly", keys: "link destinationurl engagements"},
		{name: "bitly", keys: "link longurl custombitlinks"},
		{name: "bitly", keys: "bitlink longurl"},
		{name: "rebrandly", keys: "slashtag destination"},
		{name: "redirection", keys: "source target regex code"},
	}
}

// recogniseSource names the file's format if it knows no product with such columns.
func (t *table) recogniseSource() source {
	if version := t.with(fieldVersion); len(version) > 0 && version[0].all(isNumber) && version[0].largest > 0 {
		return source{name: sourceAtajo}
	}
	lacks := func(key string) bool {
		return !slices.ContainsFunc(t.columns, func(c *column) bool { return c.key == key })
	}
	for _, s := range sources() {
		if !slices.ContainsFunc(strings.Fields(s.keys), lacks) {
			s.anyCase = s.anyCase && !slices.ContainsFunc(t.addressColumns(), (*column).tellsCasesApart)
			return s
		}
	}
	return source{name: string(t.format)}
}

// tellsCasesApart reports whether two cells differ only in case, as they can where
// a product's matching in any case was turned off.
func (c *column) tellsCasesApart() bool {
	spellings := map[string]string{}
	for _, s := range c.samples {
		folded := link.Fold(s.text)
		if other, seen := spellings[folded]; seen && other != s.text {
			return true
		}
		spellings[folded] = s.text
	}
	return false
}
