package transfer

import (
	"slices"
	"strings"

	"atajo/internal/core/link"
)

// source is a product that writes files of links. It records how the product's links behave in ways that its files
// do not state.
type source struct {
	name string
	// columns lists normalized names, separated by spaces. A table that has all of them is from this source.
	columns string

	anyCase       bool // Its codes match case-insensitively.
	forwardsQuery bool // Its links append the query string of a visit to the target.
}

// These are the sources whose rows need special treatment.
const (
	sourceAtajo  = "atajo"
	sourceShlink = "shlink"
	sourceGolink = "golink"
)

// knownSources has an item for each kind of file that a product writes. The first that matches is used.
func knownSources() []source {
	return []source{
		{name: sourceShlink, columns: "shortcode longurl shorturl createdat visits", forwardsQuery: true},
		{name: sourceShlink, columns: "shortcode longurl datecreated", forwardsQuery: true},
		{name: sourceShlink, columns: "shortcode longurl tags domain title", forwardsQuery: true},
		{name: "dub", columns: "shortlink destinationurl createdat", anyCase: true, forwardsQuery: true},
		{name: "dub", columns: "shortlink destinationurl clicks", anyCase: true, forwardsQuery: true},
		{name: "dub", columns: "shortlink key url domain", anyCase: true, forwardsQuery: true},
		{name: "short.io", columns: "shorturl originalurl path", anyCase: true},
		{name: "short.io", columns: "shorturl originalurl title clicks", anyCase: true},
		{name: sourceGolink, columns: "short long created", anyCase: true, forwardsQuery: true},
		{name: sourceGolink, columns: "short long owner", anyCase: true, forwardsQuery: true},
		{name: "yourls", columns: "keyword url timestamp"},
		{name: "yourls", columns: "shorturl url timestamp ip"},
		{name: "kutt", columns: "address target visitcount"},
		{name: "chhoto", columns: "shortlink longlink hits"},
		{name: "bitly", columns: "link destinationurl engagements"},
		{name: "bitly", columns: "link longurl custombitlinks"},
		{name: "bitly", columns: "bitlink longurl"},
		{name: "rebrandly", columns: "slashtag destination"},
		{name: "redirection", columns: "source target regex code"},
	}
}

// detectSource identifies the product that wrote the table from its columns. If no product matches, the source is
// named after the file's format.
func (t *tableLayout) detectSource() source {
	versions := t.columnsFor(fieldVersion)
	if len(versions) > 0 && versions[0].all(isNumber) && versions[0].maxVersion > 0 {
		return source{name: sourceAtajo}
	}
	for _, s := range knownSources() {
		if !t.hasColumns(strings.Fields(s.columns)) {
			continue
		}
		// Codes that differ only in case show that the product's case-insensitive matching was turned off.
		if s.anyCase && slices.ContainsFunc(t.addressColumns(), (*column).hasCaseVariants) {
			s.anyCase = false
		}
		return s
	}
	return source{name: string(t.format)}
}

// hasAtajoColumns reports whether a table that is not native still comes from Atajo: it is a response of the API, or
// an export whose version column was removed or damaged.
func (t *tableLayout) hasAtajoColumns() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool {
		return c.normalizedName == "atajo" || c.normalizedName == "spentclicks" || c.normalizedName == "importedclicks"
	})
}

func (t *tableLayout) hasColumns(normalizedNames []string) bool {
	for _, name := range normalizedNames {
		if !slices.ContainsFunc(t.columns, func(c *column) bool { return c.normalizedName == name }) {
			return false
		}
	}
	return true
}

// hasCaseVariants reports whether two of the samples differ only in case.
func (c *column) hasCaseVariants() bool {
	spellings := map[string]string{}
	for _, s := range c.samples {
		folded := link.Fold(s.text)
		if other, ok := spellings[folded]; ok && other != s.text {
			return true
		}
		spellings[folded] = s.text
	}
	return false
}
