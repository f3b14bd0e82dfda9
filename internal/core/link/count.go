package link

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Count says how many links a change to the policy affects, such as a block.
type Count struct {
	Total int
	// Active is how many of them had StatusActive when they were counted.
	Active int
	// Partial is true if the count ended before it had seen every link. Both numbers
	// are then lower bounds.
	Partial bool
	// Examples are the newest few of the links.
	Examples []Example
}

// Example is one of the links in a Count.
type Example struct {
	Link *Link  // Only its Route and DomainName are set.
	URL  string // The one of its URLs for which it was counted.
}

// None reports whether it is certain that there is no such link.
func (c Count) None() bool { return c.Total == 0 && !c.Partial }

// String returns the total in words, such as "1 link" or "at least 1,200 links".
func (c Count) String() string {
	switch {
	case c.None():
		return "no links"
	case c.Total == 0:
		return "an unknown number of links"
	default:
		return c.phrase(c.Total, "link", "links")
	}
}

// DescribeResumed says in sentences which of the links work again, for a count
// that was taken after a block or a suspension ended. It is empty if there are no
// links to speak of.
func (c Count) DescribeResumed() string {
	var sentences []string
	if c.Active > 0 {
		sentences = append(sentences, c.phrase(c.Active, "link works", "links work")+" again.")
	}
	if inactive := c.Total - c.Active; inactive > 0 {
		sentences = append(sentences, c.phrase(inactive, "link stays", "links stay")+" inactive for another reason.")
	}
	for i, sentence := range sentences {
		sentences[i] = strings.ToUpper(sentence[:1]) + sentence[1:]
	}
	return strings.Join(sentences, " ")
}

// DescribeInactive says in a sentence how many of the links do not work as it is.
func (c Count) DescribeInactive() string {
	return c.phrase(c.Total-c.Active, "link is", "links are") + " inactive already."
}

// phrase returns n, which is a part of the count, with the words that agree with it.
func (c Count) phrase(n int, singular, plural string) string {
	text := fmt.Sprintf("%s %s", humanize.Comma(int64(n)), english.PluralWord(n, singular, plural))
	if c.Partial {
		return "at least " + text
	}
	return text
}

// FindURL returns the first URL that matches, among all to which the link can send
// a visitor: its targets and its ExpiredURL. It returns "" if none does.
func (r *Route) FindURL(matches func(url string) bool) string {
	for target := range r.Targets() {
		if matches(target) {
			return target
		}
	}
	if r.Options != nil && r.Options.ExpiredURL != "" && matches(r.Options.ExpiredURL) {
		return r.Options.ExpiredURL
	}
	return ""
}
