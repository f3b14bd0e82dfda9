package sheet

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// redirectAddress matches a path or a URL. It must not end with a separator, so that CSV with a space after each
// comma is not taken for a rule.
const redirectAddress = `(?:/|https?://)(?:\S*[^\s,;|])?`

// redirectTarget is like redirectAddress, but also matches the URL of an app.
const redirectTarget = `(?:/|` + appURLStart + `)(?:\S*[^\s,;|])?`

// redirectRule matches a line of a _redirects file, as Netlify and Cloudflare Pages read it.
var redirectRule = regexp.MustCompile(
	`^` + redirectAddress + `\s+` + redirectTarget + // the source and the target
		`(?:\s+\d{3}!?(?:\s+\S+=\S+)*)?` + // perhaps a status, and conditions after it
		`(?:\s+#.*)?$`) // perhaps a comment

// isRedirects reports whether at least half of the sample's first lines are redirect rules.
func isRedirects(sample string) bool {
	var lines, rules int
	for line := range strings.Lines(sample) {
		line = Trim(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if redirectRule.MatchString(line) {
			rules++
		} else if lines == 0 && !strings.HasPrefix(line, "/") && !IsURL(line) {
			return false // The file starts with a header or a title, which a _redirects file never has.
		}
		lines++
		if lines == sampleRows {
			break
		}
	}
	return rules > 0 && 2*rules >= lines
}

// readRedirects visits each rule of a _redirects file as a row with a source, a target and perhaps a status.
func readRedirects(text *textReader, visit visitFunc) error {
	table := &Table{Columns: []string{"short url", "target", "status"}}
	next := splitLines(text)
	for {
		line, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		fields := fieldsBeforeComment(line.Cell(0))
		if len(fields) == 0 {
			continue
		}
		row := Row{Table: table, Line: line.Line}
		row.Cells, row.Err = parseRedirectRule(fields)
		if err := visit(row); err != nil {
			return err
		}
	}
}

func fieldsBeforeComment(line string) []string {
	fields := strings.Fields(line)
	if comment := slices.IndexFunc(fields, func(field string) bool { return field[0] == '#' }); comment >= 0 {
		return fields[:comment]
	}
	return fields
}

// parseRedirectRule returns the cells of a rule. If the rule has anything but a status after its target, it returns
// an error as well as the first cells.
func parseRedirectRule(fields []string) ([]string, error) {
	const statusColumn = 2
	if len(fields) <= statusColumn {
		return fields, nil
	}
	cells := fields[:statusColumn+1]
	if len(fields) > len(cells) || !IsHTTPStatus(cells[statusColumn]) {
		return cells, errs.Invalid("", "the rule has a condition or a query, which a link cannot take over")
	}
	cells[statusColumn] = strings.TrimSuffix(cells[statusColumn], "!")
	return cells, nil
}
