package transfer

import (
	"regexp"
	"strconv"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// splatPattern matches the placeholder in a target at which a wildcard rule inserts the rest of the path.
var splatPattern = regexp.MustCompile(`:splat\b|\*$|\$1\b`)

// readPathForwarding sets ForwardPath for a foreign link that forwards the paths below its address, and rewrites the
// product's own placeholder in its target.
func readPathForwarding(cells *rowReader, parsed *parsedRow, record *importer.Record, a address) {
	options := &record.Options
	switch {
	case a.forwardsPath:
		parsed.isWildcard = true
		record.URL = splatPattern.ReplaceAllLiteralString(record.URL, link.PathPlaceholder)
		options.ForwardPath = options.ForwardPath || link.HasPathPlaceholder(record.URL)
	case cells.layout.source.name == sourceGolink:
		readGolinkTarget(cells, parsed, record, a)
	case len(cells.columns(fieldSubpaths)) > 0:
		// Cloudflare keeps the rest of the path only for a rule that matches it.
		parsed.isWildcard = cells.boolean(fieldSubpaths)
		options.ForwardPath = options.ForwardPath && parsed.isWildcard
	}

	if parsed.isWildcard && !options.ForwardPath {
		parsed.noteChange("only /%.80s comes in, and not the paths below it, which the rule does not pass on", a.code)
	}
	if cells.boolean(fieldSubdomains) {
		parsed.noteChange("the link does not answer on the subdomains of its host, except www")
	}
}

// readRedirectStatus sets the status of a foreign link from the first status cell that names a kind of redirect.
func readRedirectStatus(cells *rowReader, parsed *parsedRow, record *importer.Record) {
	for _, c := range cells.columns(fieldStatus) {
		switch word := strings.TrimSuffix(sheet.Keyword(cells.cell(c)), "!"); word {
		case "301", "302", "307", "308":
			record.Options.RedirectStatus, _ = strconv.Atoi(word)
		case "permanent":
			record.Options.RedirectStatus = link.MovedPermanently
		case "303":
			parsed.noteChange("the link redirects with 302 in place of 303")
		default:
			continue
		}
		return
	}
}
