package sheet

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

var (
	// sqlStart matches a comment, or a keyword with which dumps begin.
	sqlStart = regexp.MustCompile(
		`(?i)^\s*(?:--|/\*|#|(?:SET|USE|DROP|CREATE|INSERT|REPLACE|LOCK|START|BEGIN|PRAGMA)\b)`)
	// sqlStatement matches the start of a statement that creates a table or adds rows to one.
	sqlStatement = regexp.MustCompile(`(?im)(?:^|;)\s*(?:CREATE\s+TABLE|(?:INSERT|REPLACE)(?:\s+\w+)*?\s+INTO)\s`)
	sqlNumber    = regexp.MustCompile(`^-?\d+(?:\.\d+)?$`)
)

func isSQL(sample string) bool {
	return sqlStart.MatchString(sample) && sqlStatement.MatchString(sample)
}

// yourlsColumns returns the columns of the "url" table of a standard YOURLS installation, in their order.
func yourlsColumns() []string {
	return []string{"keyword", "url", "title", "timestamp", "ip", "clicks"}
}

// isYOURLSTableName reports whether a name could be that of the "url" table, to which YOURLS adds any prefix.
func isYOURLSTableName(name string) bool { return strings.HasSuffix(name, "url") }

func hasYOURLSColumns(columns []string) bool {
	return slices.Contains(columns, "keyword") && slices.Contains(columns, "url")
}

// sqlReader extracts the rows of the YOURLS "url" table from a MySQL dump. It only parses, and executes nothing.
type sqlReader struct {
	*sqlScanner
	visit visitFunc

	table *Table
	// createdColumns holds the columns from each CREATE TABLE statement whose table isYOURLSTableName.
	createdColumns map[string][]string
	foundTable     bool
}

func readSQL(text *textReader, visit visitFunc) error {
	r := &sqlReader{
		sqlScanner:     newSQLScanner(text),
		visit:          visit,
		table:          &Table{Columns: yourlsColumns()},
		createdColumns: map[string][]string{},
	}
	for r.advance(); r.token.kind != endOfFile; r.advance() {
		switch {
		case r.accept("CREATE") && r.accept("TABLE"):
			r.readCreateTable()
		case r.accept("INSERT") || r.accept("REPLACE"):
			if err := r.readInsert(); err != nil {
				return err
			}
		}
		r.skipTo(";")
	}
	if r.err != nil {
		return r.err
	}
	if !r.foundTable {
		return errs.Invalid("", "the SQL dump has no table of YOURLS, with the columns keyword and url; "+
			"export the links as CSV instead")
	}
	return nil
}

// readTableName returns the last token before a list of columns or values, in lower case. Taking the last one skips
// IF NOT EXISTS, IGNORE, INTO and the name of a schema.
func (r *sqlReader) readTableName() string {
	name := ""
	for !r.atEndOfStatement() && !r.at("(") && !r.at("VALUES") && !r.at("VALUE") {
		name = strings.ToLower(r.token.text)
		r.advance()
	}
	return name
}

// readList reads a comma-separated list, from its opening parenthesis to its closing one, and returns the tokens of
// each item. To bound memory, it drops the items after MaxColumns and the tail of a long item, which no caller needs.
func (r *sqlReader) readList() [][]sqlToken {
	const maxTokensPerItem = 16
	var items [][]sqlToken
	var item []sqlToken
	r.advance()
	for depth := 1; depth > 0 && !r.atEndOfStatement(); r.advance() {
		if r.at("(") {
			depth++
		} else if r.at(")") {
			depth--
		}
		if len(items) == MaxColumns {
			continue
		}
		endsItem := depth == 0 || (depth == 1 && r.at(","))
		if endsItem {
			items = append(items, item)
			item = nil
		} else if len(item) < maxTokensPerItem {
			item = append(item, r.token)
		}
	}
	return items
}

// readColumnNames reads a list of columns or of their definitions, and returns their names in lower case.
func (r *sqlReader) readColumnNames() []string {
	var names []string
	for _, item := range r.readList() {
		if len(item) > 0 && !startsConstraint(item[0]) {
			names = append(names, strings.ToLower(item[0].text))
		}
	}
	return names
}

// startsConstraint reports whether a token begins the definition of an index or a constraint, not of a column.
func startsConstraint(token sqlToken) bool {
	keywords := []string{"PRIMARY", "KEY", "UNIQUE", "INDEX", "FULLTEXT", "CONSTRAINT"}
	return token.kind == bareToken && slices.Contains(keywords, strings.ToUpper(token.text))
}

func (r *sqlReader) readCreateTable() {
	name := r.readTableName()
	if !isYOURLSTableName(name) || !r.at("(") {
		return
	}
	columns := r.readColumnNames()
	r.createdColumns[name] = columns
	if hasYOURLSColumns(columns) {
		r.foundTable = true
	}
}

// readInsert visits the rows of an INSERT or REPLACE statement, if it is for the YOURLS table.
func (r *sqlReader) readInsert() error {
	name := r.readTableName()
	if !isYOURLSTableName(name) {
		return nil
	}
	columns := r.readInsertColumns(name)
	if !hasYOURLSColumns(columns) {
		return nil
	}
	r.foundTable = true

	r.advance() // This skips the keyword VALUES.
	for {
		if err := r.readValues(columns); err != nil {
			return err
		}
		if !r.accept(",") {
			break
		}
	}
	if !r.at(";") && !r.at("ON") { // ON begins a clause such as ON DUPLICATE KEY UPDATE.
		return errs.Invalid("", "line %d: the INSERT statement is broken at %.40q", r.token.line, r.token.text)
	}
	return nil
}

// readInsertColumns returns the columns that an INSERT statement fills: those that it lists, or else those that the
// table was created with, or else the standard ones.
func (r *sqlReader) readInsertColumns(table string) []string {
	if r.at("(") {
		return r.readColumnNames()
	}
	if columns, ok := r.createdColumns[table]; ok {
		return columns
	}
	return yourlsColumns()
}

// readValues reads one list of values, and visits it as a row.
func (r *sqlReader) readValues(columns []string) error {
	line := r.token.line
	isList := r.at("(")
	values := r.readList()
	if r.err != nil {
		return r.err
	}
	if !isList || r.token.kind == endOfFile {
		return errs.Invalid("", "line %d: the INSERT statement is cut off or has no VALUES; dump the table again", line)
	}
	return r.visit(r.newRow(line, columns, values))
}

// newRow arranges values in the order of the table's columns.
func (r *sqlReader) newRow(line int, columns []string, values [][]sqlToken) Row {
	row := Row{Table: r.table, Line: line}
	if len(values) != len(columns) {
		row.Err = errs.Invalid("", "the row has %d values, and the table %d columns", len(values), len(columns))
		return row
	}
	// A YOURLS plugin may have added columns to the standard ones.
	for _, name := range columns {
		if !slices.Contains(r.table.Columns, name) && len(r.table.Columns) < MaxColumns {
			r.table.Columns = append(r.table.Columns, name)
		}
	}
	row.Cells = make([]string, len(r.table.Columns))
	for i, name := range columns {
		text, ok := parseSQLLiteral(values[i])
		column := slices.Index(r.table.Columns, name)
		if !ok || column < 0 {
			row.Err = errs.Invalid("", "%.80s: the value is an expression, which is not run; write it out", name)
			break
		}
		row.Cells[column] = text
	}
	return row
}

// parseSQLLiteral returns the text of a string, a number or hexadecimal bytes, and "" for NULL. ok is false for any
// other expression.
func parseSQLLiteral(tokens []sqlToken) (text string, ok bool) {
	// A string may follow the name of its character set, as in _binary 'a' and N'a'.
	if len(tokens) == 2 && (strings.HasPrefix(tokens[0].text, "_") || tokens[0].text == "N") {
		tokens = tokens[1:]
	}
	if len(tokens) != 1 {
		return "", false
	}
	token := tokens[0]
	if token.kind == quotedToken || sqlNumber.MatchString(token.text) {
		return token.text, true
	}
	if digits, isHex := strings.CutPrefix(token.text, "0x"); isHex {
		decoded, err := hex.DecodeString(digits)
		return string(decoded), err == nil
	}
	return "", strings.EqualFold(token.text, "NULL")
}
