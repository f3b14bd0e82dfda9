package blocks

import (
	"errors"
	"strings"
)

// tableDetector finds the lines of a list that are rows of CSV or JSON. A path may have commas and semicolons, so such
// a row would otherwise pass for a URL, and its block would stop nothing.
type tableDetector struct {
	hasSeenLine bool
	separator   string // empty unless the first line has shown that the list is a table
}

// check returns an error if a line has several cells. It must get all lines of a list, in order.
func (d *tableDetector) check(line string) error {
	line = strings.TrimFunc(withoutComment(line), isPadding)
	if line == "" {
		return nil
	}
	if !d.hasSeenLine {
		d.hasSeenLine = true
		// A first cell that is one word without a path is the name of a column, a number or a host.
		if i := strings.IndexAny(line, ",;/? \t"); i >= 0 && (line[i] == ',' || line[i] == ';') {
			d.separator = line[i : i+1]
		}
	}
	endsQuotedCell := strings.Contains(line, `",`) || strings.Contains(line, `";`)
	if endsQuotedCell || (d.separator != "" && strings.Contains(line, d.separator)) {
		return errors.New("the line is a row of a table or of JSON; keep only the host or the URL")
	}
	return nil
}
