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

// These limit the memory that the first pass uses for each column.
const (
	maxSamples         = 200
	maxSampleBytes     = 1000
	maxHosts           = 1000
	overflowHostsBytes = 128 << 10
)

// column holds a column's name, a summary of its cells from the first pass, and the field that it is read as.
type column struct {
	index          int
	name           string // empty if the table has no header
	normalizedName string // see normalizeName

	fieldMatch
	overridden bool // The user has assigned the field.

	filled        int             // the number of cells that are not empty
	samples       []sample        // the first maxSamples of those cells
	hosts         map[string]bool // the first maxHosts hosts that hostOf finds in the cells
	overflowHosts bloomFilter     // any further hosts, or nil
	maxVersion    int64           // the highest number in a fieldVersion column
	hasWildcard   bool            // Some cell ends in "/*".

	dates        dateEvidence
	dateOrder    sheet.Order // set by resolveDateOrders
	inclusiveEnd bool        // see nameWords.isInclusiveEnd
}

// sample is a cell that is not empty.
type sample struct {
	row  int // the number of the row in its table, which identifies it even if several rows share a line
	line int
	text string
}

// String quotes the cell for a message.
func (s sample) String() string { return fmt.Sprintf("%.40q on line %d", s.text, s.line) }

func newColumn(index int, name string) *column {
	name = sheet.Trim(name)
	return &column{
		index:          index,
		name:           name,
		normalizedName: normalizeName(name),
		fieldMatch:     matchName(name),
		hosts:          map[string]bool{},
		inclusiveEnd:   splitWords(name).isInclusiveEnd(),
	}
}

// label returns the name or number by which the --column flag refers to the column.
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

// observe adds a cell to the summary. rawValue is the cell without a workbook's number format.
func (c *column) observe(cell sample, rawValue string) {
	c.filled++
	c.hasWildcard = c.hasWildcard || strings.HasSuffix(cell.text, "/*")
	if len(c.samples) < maxSamples {
		cell.text = strings.Clone(truncate(cell.text, maxSampleBytes))
		c.samples = append(c.samples, cell)
	}
	if host, ok := hostOf(cell.text); ok {
		c.addHost(host)
	}
	if c.field == fieldVersion {
		version, _ := sheet.ParseCount(rawValue)
		c.maxVersion = max(c.maxVersion, version)
	}
	c.dates.observe(sample{line: cell.line, text: rawValue})
}

func (c *column) addHost(host string) {
	if c.hosts[host] {
		return
	}
	if len(c.hosts) < maxHosts {
		c.hosts[strings.Clone(host)] = true
		return
	}
	if c.overflowHosts == nil {
		c.overflowHosts = newBloomFilter(overflowHostsBytes)
	}
	c.overflowHosts.add(host)
}

// count returns the number of samples that pass a test.
func (c *column) count(test func(cell string) bool) int {
	n := 0
	for _, s := range c.samples {
		if test(s.text) {
			n++
		}
	}
	return n
}

// all reports whether there are samples, and all of them pass a test.
func (c *column) all(test func(cell string) bool) bool {
	return c.filled > 0 && c.count(test) == len(c.samples)
}

// mostly reports whether there are samples, and at least half of them pass a test.
func (c *column) mostly(test func(cell string) bool) bool {
	return c.filled > 0 && 2*c.count(test) >= len(c.samples)
}

func (c *column) hasCells() bool { return c.filled > 0 }

func (c *column) hasAnyURL() bool { return c.count(sheet.HasHost) > 0 }

func (c *column) holdsURLs() bool { return c.mostly(sheet.HasHost) }

// holdsShortURLs reports whether the cells are URLs on only a few hosts, as the links of one shortener are.
func (c *column) holdsShortURLs() bool {
	const minCellsPerHost = 4
	return c.holdsURLs() && len(c.hosts) <= max(1, len(c.samples)/minCellsPerHost)
}

// holdsCodes reports whether most samples are distinct and look like codes or paths.
func (c *column) holdsCodes() bool {
	const minPercent = 80
	distinct := map[string]bool{}
	for _, s := range c.samples {
		if looksLikeCode(s.text) {
			distinct[s.text] = true
		}
	}
	return c.filled > 0 && 100*len(distinct) >= minPercent*len(c.samples)
}

// holdsRowNumbers reports whether the cells number the rows, as in 1, 2, 3 or link_1, link_2. The numbers must start
// at 0 or 1 and rise, and up to half of them may be missing.
func (c *column) holdsRowNumbers() bool {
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

// compareSamples returns the number of sampled rows in which both columns have a cell, and the number of those rows
// in which the two cells match.
func compareSamples(a, b *column, match func(cellA, cellB string) bool) (compared, matching int) {
	for _, s := range a.samples {
		i, found := slices.BinarySearchFunc(b.samples, s.row, func(s sample, row int) int { return s.row - row })
		if !found {
			continue
		}
		compared++
		if match(s.text, b.samples[i].text) {
			matching++
		}
	}
	return compared, matching
}

// filterColumns returns a new slice with the columns that pass a test.
func filterColumns(columns []*column, test func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !test(c) })
}

func setField(columns []*column, field Field) {
	for _, c := range columns {
		c.field = field
	}
}

var (
	codePattern = regexp.MustCompile(`^[\pL\pN\pM\p{So}_~%+./-]+$`)
	datePattern = regexp.MustCompile(`^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:$|[ T])`)
)

// looksLikeCode is false for dates and for words such as "yes". A single character, such as "y", may be a code.
func looksLikeCode(cell string) bool {
	return codePattern.MatchString(cell) && !looksLikeDate(cell) && (len(cell) == 1 || !isBool(cell))
}

func looksLikeDate(cell string) bool { return datePattern.MatchString(cell) }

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

func isJSONArray(cell string) bool { return strings.HasPrefix(cell, "[") && json.Valid([]byte(cell)) }

func isPath(cell string) bool { return strings.HasPrefix(cell, "/") }

// hostOf returns the host of a URL or a domain name, and "" with ok set for a path. It runs on every cell, so it is
// a quick approximation that also accepts some text that is none of these.
func hostOf(cell string) (host string, ok bool) {
	_, rest, hasScheme := strings.Cut(cell, "://")
	if !hasScheme {
		rest = cell
	}
	host, _, _ = strings.Cut(rest, "/")
	ok = hasScheme || host == "" || (strings.Contains(host, ".") && !strings.Contains(host, " "))
	if !ok || len(host) > maxSampleBytes {
		return "", false
	}
	return strings.ToLower(host), true
}
