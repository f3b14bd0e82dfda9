package sheet

import (
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// noSeparator is the separator of a file in which each line is one cell.
const noSeparator rune = 0

type separator struct {
	name string // as in Options.Separator
	char rune
}

// separators returns the supported separators in order of preference. "none" comes first, so that commas inside
// URLs do not split a file of one column.
func separators() []separator {
	return []separator{{"none", noSeparator}, {"tab", '\t'}, {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}}
}

var (
	// excelHint matches a first line such as "sep=;", which tells Excel the separator, and captures the separator.
	excelHint = regexp.MustCompile(`^(?i)"?sep=([,;|\t])`)
	// plainCode matches a word that could be the code of a short URL.
	plainCode = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_-]*$`)
)

// findSeparator returns the separator that the options or the file specify, or else detects it from the sample.
// The warning is for the user, and is set if the separator is only a likely guess.
func (o Options) findSeparator(sample string) (sep rune, warning, err error) {
	if o.Separator != "" {
		sep, err = parseSeparator(o.Separator)
		return sep, nil, err
	}
	if match := excelHint.FindStringSubmatch(sample); match != nil {
		return rune(match[1][0]), nil, nil
	}

	best := o.bestSeparator(sample)
	votes := best.votes
	hasMajority := 2*(votes.certain+votes.possible) > votes.linesWithURLs
	switch {
	case best.headerScore > 0 || best.char == noSeparator:
		return best.char, nil, nil
	case votes.certain > 0 && hasMajority:
		return best.char, nil, nil
	case votes.possible == votes.linesWithURLs:
		warning = errs.Invalid("separator",
			"what follows a %s was read as the link's code; if it is part of the URL, set this to none", best.name)
		return best.char, warning, nil
	default:
		return 0, nil, errs.Invalid("separator", "line %d: the %s may be part of the URL, or come before a code; "+
			"set this to none or to %[2]s", votes.firstLineInFavor, best.name)
	}
}

// parseSeparator accepts the name of a separator, or the character itself.
func parseSeparator(option string) (rune, error) {
	for _, s := range separators() {
		if strings.EqualFold(option, s.name) || option == string(s.char) {
			return s.char, nil
		}
	}
	return 0, errs.Invalid("separator", "%.40q is not a separator; use comma, semicolon, tab, pipe or none", option)
}

// separatorTrial is the result of parsing the sample with one separator.
type separatorTrial struct {
	separator
	headerScore int
	votes       votes
}

// bestSeparator tries every separator on the sample, and returns the one that gives the best header. If there is no
// header with several known names, the votes of the rows break a tie.
func (o Options) bestSeparator(sample string) separatorTrial {
	var best separatorTrial
	for _, s := range separators() {
		// An error is ignored here. If this separator wins, it occurs again when the file is read.
		rows, _ := readFirstRows(splitRows(&textReader{source: strings.NewReader(sample)}, s.char))
		_, score := o.findHeader(rows)
		trial := separatorTrial{separator: s, headerScore: score, votes: countVotes(rows, s.char)}

		isWeakTie := score == best.headerScore && score <= 1
		if score > best.headerScore || (isWeakTie && trial.votes.weight() > best.votes.weight()) {
			best = trial
		}
	}
	return best
}

// votes counts the evidence for a separator in a file without a header. There, a line such as
// "https://a.example/x,y" may be either one URL, or a URL and its code.
type votes struct {
	linesWithURLs    int
	certain          int // lines that make sense only if the character is a separator
	possible         int // lines that make sense either way
	against          int // lines in which the character is probably part of the URL
	firstLineInFavor int // the number of the first line that is certain or possible
}

func countVotes(rows []Row, sep rune) votes {
	var v votes
	for _, row := range rows {
		if !slices.ContainsFunc(row.Cells, HasHost) {
			continue
		}
		v.linesWithURLs++
		if len(row.Cells) == 1 {
			continue
		}
		switch {
		case sep == '\t' || cannotBeOneURL(row):
			v.certain++
		case looksLikeOneURL(row):
			v.against++
		default:
			v.possible++
		}
		if v.firstLineInFavor == 0 && v.certain+v.possible > 0 {
			v.firstLineInFavor = row.Line
		}
	}
	return v
}

// weight is positive if the separator is more likely than none.
func (v votes) weight() int {
	const certainWeight = 4
	return certainWeight*v.certain + v.possible - v.against
}

// cannotBeOneURL reports whether the cells of a row are implausible as the pieces of a single URL.
func cannotBeOneURL(row Row) bool {
	first := Trim(row.Cell(0))
	second := Trim(row.Cell(1))
	restHasSpace := strings.Contains(Trim(strings.Join(row.Cells[1:], "")), " ")
	hasScheme := func(cell string) bool { return IsURL(cell) || isAppURL(cell) }
	isSecondURL := hasScheme(second) && !hasQueryOrFragment(first) // A query can hold a list of URLs.
	return !hasScheme(first) || second == "" || restHasSpace || isSecondURL
}

// looksLikeOneURL reports whether the second cell of a row is more likely the rest of a URL than a code. A number
// is, if it continues a query or a long list, as map coordinates do.
func looksLikeOneURL(row Row) bool {
	first := Trim(row.Cell(0))
	second := Trim(row.Cell(1))
	if !plainCode.MatchString(second) {
		return true
	}
	isNumber := strings.Trim(second, "0123456789") == ""
	return isNumber && (hasQueryOrFragment(first) || len(row.Cells) > 3)
}

func hasQueryOrFragment(url string) bool { return strings.ContainsAny(url, "?#") }
