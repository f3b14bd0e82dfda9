package sheet

import (
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// noSeparator makes each line one cell.
const noSeparator rune = 0

type separator struct {
	name string
	char rune
}

// separators are in order of preference. None comes first, so that the commas in a
// lone column of URLs split nothing.
func separators() []separator {
	return []separator{{"none", noSeparator}, {"tab", '\t'}, {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}}
}

var (
	excelHint = regexp.MustCompile(`^(?i)"?sep=([,;|\t])`)
	plainCode = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_-]*$`)
)

// findSeparator returns the separator that gives the best header or, without a
// header, the one that the rows show. A doubt is a warning for the user.
func (o Options) findSeparator(sample string) (sep rune, doubt, err error) {
	if o.Separator != "" {
		for _, s := range separators() {
			if strings.EqualFold(o.Separator, s.name) || o.Separator == string(s.char) {
				return s.char, nil, nil
			}
		}
		return 0, nil, errs.Invalid("separator", "%.40q is not a separator; use comma, semicolon, tab, pipe or none",
			o.Separator)
	}
	if hint := excelHint.FindStringSubmatch(sample); hint != nil {
		return rune(hint[1][0]), nil, nil
	}

	var (
		bestScore int
		best      separator
		bestVotes votes
	)
	for _, s := range separators() {
		// An error comes again when the file is read, if this separator wins.
		rows, _ := firstRows(splitRows(&textReader{source: strings.NewReader(sample)}, s.char))
		_, score := o.findHeader(rows)
		v := countVotes(rows, s.char)
		if score > bestScore || (score == bestScore && score <= 1 && v.weight() > bestVotes.weight()) {
			bestScore, best, bestVotes = score, s, v
		}
	}
	switch v := bestVotes; {
	case bestScore > 0 || best.char == noSeparator:
		return best.char, nil, nil
	case v.sure > 0 && 2*(v.sure+v.possible) > v.lines:
		return best.char, nil, nil
	case v.possible == v.lines:
		return best.char, errs.Invalid("separator",
			"what follows a %s was read as the link's code; if it is part of the URL, set this to none", best.name), nil
	}
	return 0, nil, errs.Invalid("separator", "line %d: the %s may be part of the URL, or come before a code; "+
		"set this to none or to %[2]s", bestVotes.firstLine, best.name)
}

// votes count the lines that speak for a separator in a file without a header,
// where "https://a.example/x,y" may be one URL, or a URL and its code.
type votes struct {
	lines                   int // that hold a URL
	sure, possible, against int
	firstLine               int // the first that is sure or possible
}

func countVotes(rows []Row, sep rune) (v votes) {
	for _, row := range rows {
		if !slices.ContainsFunc(row.Cells, HasHost) {
			continue
		}
		v.lines++
		if len(row.Cells) == 1 {
			continue
		}
		first, second := Trim(row.Cell(0)), Trim(row.Cell(1))
		inQuery := strings.ContainsAny(first, "?#")
		isNumber := strings.Trim(second, "0123456789") == ""
		hasSpace := strings.Contains(Trim(strings.Join(row.Cells[1:], "")), " ")
		switch {
		case sep == '\t', !IsURL(first), second == "", hasSpace, IsURL(second) && !inQuery:
			v.sure++
		case !plainCode.MatchString(second), isNumber && (inQuery || len(row.Cells) > 3):
			v.against++
		default:
			v.possible++
		}
		if v.firstLine == 0 && v.sure+v.possible > 0 {
			v.firstLine = row.Line
		}
	}
	return v
}

// weight is positive if the separator is more likely than none.
func (v votes) weight() int { return 4*v.sure + v.possible - v.against }
