package sheet

import (
	"regexp"
	"slices"
	"strings"

	"atajo/internal/link"
)

// separator is a way to split a line, and its name as an option.
type separator struct{ name, text string }

// separators are in order of preference. None comes first, so that the commas
// in a lone column of URLs split nothing.
func separators() []separator {
	return []separator{{"none", noSeparator}, {"tab", "\t"}, {"comma", ","}, {"semicolon", ";"}, {"pipe", "|"}}
}

var (
	excelHint = regexp.MustCompile(`^(?i)"?sep=([,;|\t])`)
	keyword   = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_-]*$`)
)

// findSeparator returns the separator that gives the best header, or else the
// one that the rows speak for. A doubt says that they were not clear.
func findSeparator(sample string, o Options) (text string, doubt, err error) {
	if o.Separator != "" {
		for _, s := range separators() {
			if strings.EqualFold(o.Separator, s.name) || o.Separator == s.text {
				return s.text, nil, nil
			}
		}
		return "", nil, link.Invalid("separator", "%.40q is not a separator; use comma, semicolon, tab, pipe or none", o.Separator)
	}
	if hint := excelHint.FindStringSubmatch(sample); hint != nil {
		return hint[1], nil, nil
	}

	best, bestScore, bestVotes := separators()[0], 0, votes{}
	for _, s := range separators() {
		rows, _ := firstRows(newSplitter(strings.NewReader(sample), s.text).next) // reading a string cannot fail
		_, score := findHeader(rows, o.Score)
		v := countVotes(rows, s.text)
		if score > bestScore || (score == bestScore && score <= 1 && v.weight() > bestVotes.weight()) {
			best, bestScore, bestVotes = s, score, v
		}
		if bestScore == 0 && best.text == noSeparator && v.likely+v.possible > 0 {
			doubt = link.Invalid("separator", "each line was read as one URL; if a %s is followed by a code, set this to %[1]s", s.name)
		}
	}
	switch {
	case bestScore > 0 || bestVotes.sure > 0:
		doubt = nil
	case best.text != noSeparator:
		doubt = link.Invalid("separator", "what follows a %s was read as the link's code; if it is part of the URL, set this to none", best.name)
	}
	return best.text, doubt, nil
}

// votes count the lines that speak for a separator in a file without a header,
// where "https://a.example/x,y" may be one URL, or a URL and its code.
type votes struct {
	lines                           int // that hold a URL
	sure, likely, possible, against int
}

func countVotes(rows []Row, separator string) (v votes) {
	for _, row := range rows {
		at := slices.IndexFunc(row.Cells, IsURL)
		if at < 0 {
			continue
		}
		if v.lines++; len(row.Cells) == 1 {
			continue
		}
		second := row.Cells[1]
		switch {
		case at > 0 && !IsURL(row.Cells[0]), second == "", strings.ContainsAny(separator+strings.TrimSpace(strings.Join(row.Cells[1:], "")), " \t"), second[0] == ' ':
			v.sure++ // no URL starts so, ends in a separator, or holds white space
		case !keyword.MatchString(second):
			v.against++
		case !strings.ContainsAny(row.Cells[0], "?#"):
			v.likely++
		case strings.Trim(second, "0123456789") == "":
			v.against++ // a list in a query
		default:
			v.possible++
		}
	}
	return v
}

// weight is positive if the separator is better than none.
func (v votes) weight() int {
	if v.sure+v.likely == 0 && v.possible*2 <= v.lines {
		return 0
	}
	return 4*v.sure + v.likely + v.possible - 2*v.against
}
