package sheet

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// redirectRule matches a line of a _redirects file, as Netlify and Cloudflare Pages
// read it: a source, a target, and perhaps a status with conditions after it.
var redirectRule = regexp.MustCompile(
	`^(?:/|https?://)(?:\S*[^\s,;|])?\s+(?:/|https?://)(?:\S*[^\s,;|])?(?:\s+\d{3}!?(?:\s+\S+=\S+)*)?(?:\s+#.*)?$`)

// isRedirects reports whether most of the first lines are such rules.
func isRedirects(sample string) bool {
	lines, rules := 0, 0
	for line := range strings.Lines(sample) {
		line = Trim(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if redirectRule.MatchString(line) {
			rules++
		} else if lines == 0 && !strings.HasPrefix(line, "/") && !IsURL(line) {
			return false // a header or a title
		}
		lines++
		if lines == headerSearchRows {
			break
		}
	}
	return rules > 0 && 2*rules >= lines
}

func readRedirects(text *textReader, visit func(Row) error) error {
	table := &Table{Columns: []string{"short url", "target", "status"}}
	next := splitLines(text)
	for {
		row, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		words := strings.Fields(row.Cell(0))
		if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
			words = words[:comment]
		}
		switch {
		case len(words) == 0:
			continue
		case len(words) > 3 || (len(words) == 3 && !IsHTTPStatus(words[2])):
			row.Err = errs.Invalid("", "the rule has a condition or a query, which a link cannot take over")
		case len(words) == 3:
			words[2] = strings.TrimSuffix(words[2], "!")
		}
		row.Table, row.Cells = table, words[:min(3, len(words))]
		if err := visit(row); err != nil {
			return err
		}
	}
}
