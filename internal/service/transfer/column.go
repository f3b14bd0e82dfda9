package transfer

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/lib/sheet"
)

// Bounds on what the first pass keeps of a column.
const (
	maxSamples     = 200
	maxSampleBytes = 1000
	maxHosts       = 1000
	moreHostsBytes = 128 << 10
)

// column is a column's name, what the first pass saw in it, and the field that it is read as.
type column struct {
	index int
	name  string // empty without a header
	key   string // see columnKey
	meaning
	chosen bool // the user gave it its field

	filled    int             // cells that are not empty
	samples   []sample        // the first of those
	hosts     map[string]bool // see hostOf; the first maxHosts
	moreHosts bloomFilter     // the rest, or nil
	largest   int64           // the largest whole number, in a column of format versions

	dates           dateSamples
	dateOrder       sheet.Order
	includesLastDay bool
}

// sample is a cell that is not empty.
type sample struct {
	row, line int // row counts the table's rows, which may share a line
	text      string
}

func (s sample) String() string { return fmt.Sprintf("%.40q on line %d", s.text, s.line) }

func newColumn(index int, name string) *column {
	name = sheet.Trim(name)
	return &column{
		index: index, name: name, key: columnKey(name), meaning: meaningOf(name),
		hosts: map[string]bool{}, includesLastDay: includesLastDay(name),
	}
}

// label names the column as the option --column does.
func (c *column) label() string {
	if c.name == "" {
		return strconv.Itoa(c.index + 1)
	}
	return fmt.Sprintf("%.80s", c.name)
}

// String names the column in a message.
func (c *column) String() string {
	if c.name == "" {
		return "column " + c.label()
	}
	return strconv.Quote(c.label())
}

// observe learns from a cell. value is the cell without its number format.
func (c *column) observe(cell sample, value string) {
	c.filled++
	if len(c.samples) < maxSamples {
		cell.text = strings.Clone(cell.text[:min(len(cell.text), maxSampleBytes)])
		c.samples = append(c.samples, cell)
	}
	if host, ok := hostOf(cell.text); ok {
		c.addHost(host)
	}
	if c.field == fieldVersion {
		version, _ := sheet.ParseCount(value)
		c.largest = max(c.largest, version)
	}
	c.dates.observe(sample{line: cell.line, text: value})
}

func (c *column) addHost(host string) {
	switch {
	case c.hosts[host]:
	case len(c.hosts) < maxHosts:
		c.hosts[strings.Clone(host)] = true
	default:
		if c.moreHosts == nil {
			c.moreHosts = newBloomFilter(moreHostsBytes)
		}
		c.moreHosts.add(host)
	}
}

func (c *column) count(test func(string) bool) (n int) {
	for _, s := range c.samples {
		if test(s.text) {
			n++
		}
	}
	return n
}

func (c *column) all(test func(string) bool) bool {
	return c.filled > 0 && c.count(test) == len(c.samples)
}

func (c *column) mostly(test func(string) bool) bool {
	return c.filled > 0 && 2*c.count(test) >= len(c.samples)
}

func (c *column) holdsURLs() bool { return c.mostly(sheet.HasHost) }

// holdsShortURLs reports whether the cells are URLs on as few hosts as a shortener has.
func (c *column) holdsShortURLs() bool {
	return c.holdsURLs() && len(c.hosts) <= max(1, min(c.filled, maxSamples)/4)
}

// holdsCodes reports whether the cells are distinct, and look as codes or paths do.
func (c *column) holdsCodes() bool {
	distinct := map[string]bool{}
	for _, s := range c.samples {
		if looksLikeCode(s.text) {
			distinct[s.text] = true
		}
	}
	return c.filled > 0 && 5*len(distinct) >= 4*len(c.samples)
}

// holdsCounter reports whether the cells count the rows, as in 1, 2, 3 or link_1, link_2.
func (c *column) holdsCounter() bool {
	previous := -1
	for i, s := range c.samples {
		n, err := strconv.Atoi(strings.TrimPrefix(s.text, "link_"))
		if err != nil || (i == 0 && n > 1) || n <= previous {
			return false
		}
		previous = n
	}
	return previous <= 2*len(c.samples)
}

var (
	codePattern = regexp.MustCompile(`^[\pL\pN\pM\p{So}_~%+./-]+$`)
	datePattern = regexp.MustCompile(`^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:$|[ T])`)
)

func looksLikeCode(cell string) bool {
	return codePattern.MatchString(cell) && !datePattern.MatchString(cell) && (len(cell) == 1 || !isBool(cell))
}

func isNumber(cell string) bool {
	return cell != "" && strings.Trim(cell, "0123456789.,") == ""
}

func isBool(cell string) bool {
	_, ok := sheet.ParseBool(cell)
	return ok
}

func isTrue(cell string) bool {
	value, _ := sheet.ParseBool(cell)
	return value
}

func isList(cell string) bool { return strings.HasPrefix(cell, "[") && json.Valid([]byte(cell)) }

func isPath(cell string) bool { return strings.HasPrefix(cell, "/") }

// where returns the columns that pass a test.
func where(columns []*column, test func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !test(c) })
}
