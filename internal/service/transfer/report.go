package transfer

import (
	"cmp"
	"strconv"
	"time"
)

// MaxNotes is the most errors that a Report keeps, and also the most warnings.
const MaxNotes = 1000

// These limit the other lists in a Report.
const (
	maxReportedColumns = 200
	maxPreviews        = 10
)

// Report is the outcome of an import. Created and Unchanged count links, but Failed counts rows, each of which may
// hold several links.
//
//nolint:lll // A struct tag cannot be wrapped.
type Report struct {
	Created    int  `json:"created" doc:"Links that were added."`
	Unchanged  int  `json:"unchanged" doc:"Links that were there already."`
	Failed     int  `json:"failed" doc:"Rows that were refused."`
	Incomplete bool `json:"incomplete,omitempty" doc:"The files are only some pages of a longer answer."`

	Errors          []Note `json:"errors" nullable:"false" doc:"One for each of the first 1,000 failed rows."`
	Warnings        []Note `json:"warnings" nullable:"false" doc:"The first 1,000."`
	OmittedWarnings int    `json:"omittedWarnings,omitempty"`

	Source         string   `json:"source" doc:"The product that wrote the file, or else its format."`
	Columns        []Column `json:"columns" nullable:"false" doc:"How each column was understood."`
	IgnoredColumns []string `json:"ignoredColumns,omitempty" doc:"Columns that were not understood, or gave way to a better one."`
	WithoutScheme  int      `json:"withoutScheme,omitempty" doc:"Failed rows whose target addHttps would mend."`

	RateLimited int `json:"rateLimited,omitempty" doc:"Failed rows that a rate limit kept out. Import the file again to add them."`
	RetryAfter  int `json:"retryAfter,omitempty" doc:"With rateLimited, the seconds after which the limit allows another link."`

	AddedUsers   []string `json:"addedUsers,omitempty"`
	AddedTeams   []string `json:"addedTeams,omitempty"`
	AddedDomains []string `json:"addedDomains,omitempty"`
	DeletedCodes int      `json:"deletedCodes,omitempty" doc:"Codes of deleted links that are now reserved."`

	AddedBlocks     int      `json:"addedBlocks,omitempty" doc:"Single hosts and URLs that are now blocked."`
	AddedBlocklists []string `json:"addedBlocklists,omitempty"`

	DryRun    bool      `json:"dryRun,omitempty"`
	FirstRows []Preview `json:"firstRows,omitempty" doc:"In a dry run, the first links as they were read."`
}

// Note is an error or a warning about a line of a file.
type Note struct {
	File    string `json:"file,omitempty" doc:"Only if there are several."`
	Line    int    `json:"line" doc:"From 1. In a workbook, the number of the row."`
	Message string `json:"message"`
}

// Column says how a column was understood.
type Column struct {
	Number  int    `json:"number" doc:"From 1."`
	Name    string `json:"name" doc:"Empty without a header."`
	Field   Field  `json:"field" doc:"What it was read as, or ignore."`
	Example string `json:"example" doc:"Its first cell that is not empty, except in a column of passwords."`
}

// Label returns the name or number by which Options.Columns refers to the column.
func (c Column) Label() string { return cmp.Or(c.Name, strconv.Itoa(c.Number)) }

// Preview shows how a dry run has read one link.
type Preview struct {
	Line      int       `json:"line"`
	Code      string    `json:"code" doc:"Empty if the link gets a new one."`
	Domain    string    `json:"domain,omitempty"`
	URL       string    `json:"url"`
	Title     string    `json:"title,omitempty"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	Disabled  bool      `json:"disabled,omitempty"`
}
