package sheet

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

var (
	sqlStart = regexp.MustCompile(
		`(?i)^\s*(?:--|/\*|#|(?:SET|USE|DROP|CREATE|INSERT|REPLACE|LOCK|START|BEGIN|PRAGMA)\b)`)
	sqlStatement = regexp.MustCompile(`(?im)(?:^|;)\s*(?:CREATE\s+TABLE|(?:INSERT|REPLACE)(?:\s+\w+)*?\s+INTO)\s`)
	sqlNumber    = regexp.MustCompile(`^-?\d+(?:\.\d+)?$`)
)

func isSQL(sample string) bool {
	return sqlStart.MatchString(sample) && sqlStatement.MatchString(sample)
}

// sqlDump picks the rows of YOURLS's table of links out of a dump. It executes nothing.
type sqlDump struct {
	*sqlScanner
	visit func(Row) error

	table   *Table
	created map[string][]string // the columns of each table whose name could be that table's
	found   bool
}

func readSQL(text *textReader, visit func(Row) error) error {
	d := &sqlDump{
		sqlScanner: newSQLScanner(text), visit: visit, created: map[string][]string{},
		table: &Table{Columns: []string{"keyword", "url", "title", "timestamp", "ip", "clicks"}},
	}
	for d.advance(); d.token.kind != endOfFile; d.advance() {
		switch {
		case d.accept("CREATE") && d.accept("TABLE"):
			d.readCreate()
		case d.accept("INSERT") || d.accept("REPLACE"):
			if err := d.readInsert(); err != nil {
				return err
			}
		}
		d.skipTo(";")
	}
	if d.err == nil && !d.found {
		return errs.Invalid("", "the SQL dump has no table of YOURLS, with the columns keyword and url; "+
			"export the links as CSV instead")
	}
	return d.err
}

// readTableName takes the last name before a bracket or a keyword, which passes
// over IF NOT EXISTS, IGNORE, INTO and a schema. Any prefix may come before "url".
func (d *sqlDump) readTableName() (name string, mayHoldLinks bool) {
	for !d.atEnd() && !d.at("(") && !d.at("VALUES") && !d.at("VALUE") {
		name = strings.ToLower(d.token.text)
		d.advance()
	}
	return name, strings.HasSuffix(name, "url")
}

// readList reads a list in brackets, and returns the tokens of each item.
func (d *sqlDump) readList() (items [][]sqlToken) {
	const maxTokens = 16 // in an item; more are of no use
	var item []sqlToken
	d.advance()
	for depth := 1; depth > 0 && !d.atEnd(); d.advance() {
		if d.at("(") {
			depth++
		} else if d.at(")") {
			depth--
		}
		switch {
		case len(items) == MaxColumns:
		case depth == 0 || (depth == 1 && d.at(",")):
			items, item = append(items, item), nil
		case len(item) < maxTokens:
			item = append(item, d.token)
		}
	}
	return items
}

func (d *sqlDump) readColumnNames() (names []string) {
	for _, item := range d.readList() {
		isKey := len(item) == 0 || item[0].kind == word &&
			slices.Contains([]string{"PRIMARY", "KEY", "UNIQUE", "INDEX", "FULLTEXT", "CONSTRAINT"}, strings.ToUpper(item[0].text))
		if !isKey {
			names = append(names, strings.ToLower(item[0].text))
		}
	}
	return names
}

func (d *sqlDump) readCreate() {
	name, mayHoldLinks := d.readTableName()
	if mayHoldLinks && d.at("(") {
		d.created[name] = d.readColumnNames()
		d.found = d.found || isYOURLS(d.created[name])
	}
}

func isYOURLS(columns []string) bool {
	return slices.Contains(columns, "keyword") && slices.Contains(columns, "url")
}

func (d *sqlDump) readInsert() error {
	name, mayHoldLinks := d.readTableName()
	columns, known := d.created[name]
	switch {
	case !mayHoldLinks:
		return nil
	case d.at("("):
		columns = d.readColumnNames()
	case !known:
		columns = d.table.Columns[:6]
	}
	if !isYOURLS(columns) {
		return nil
	}
	d.found = true
	d.advance() // VALUES
	for more := true; more; more = d.accept(",") {
		line, opened := d.token.line, d.at("(")
		values := d.readList()
		if d.err != nil {
			return d.err
		}
		if !opened || d.token.kind == endOfFile {
			return errs.Invalid("", "line %d: the INSERT statement is cut off or has no VALUES; dump the table again", line)
		}
		if err := d.visit(d.rowOf(line, columns, values)); err != nil {
			return err
		}
	}
	if !d.at(";") && !d.at("ON") {
		return errs.Invalid("", "line %d: the INSERT statement is broken at %.40q", d.token.line, d.token.text)
	}
	return nil
}

func (d *sqlDump) rowOf(line int, columns []string, values [][]sqlToken) Row {
	row := Row{Table: d.table, Line: line}
	if len(values) != len(columns) {
		row.Err = errs.Invalid("", "the row has %d values, and the table %d columns", len(values), len(columns))
		return row
	}
	for _, name := range columns { // a plugin may have added some
		if !slices.Contains(d.table.Columns, name) && len(d.table.Columns) < MaxColumns {
			d.table.Columns = append(d.table.Columns, name)
		}
	}
	row.Cells = make([]string, len(d.table.Columns))
	for i, name := range columns {
		text, ok := sqlLiteral(values[i])
		column := slices.Index(d.table.Columns, name)
		if !ok || column < 0 {
			row.Err = errs.Invalid("", "%.80s: the value is an expression, which is not run; write it out", name)
			break
		}
		row.Cells[column] = text
	}
	return row
}

// sqlLiteral returns the text of a string, a number, hexadecimal bytes or NULL.
func sqlLiteral(tokens []sqlToken) (text string, ok bool) {
	if len(tokens) == 2 && (strings.HasPrefix(tokens[0].text, "_") || tokens[0].text == "N") { // as in _binary 'a'
		tokens = tokens[1:]
	}
	if len(tokens) != 1 {
		return "", false
	}
	token := tokens[0]
	if token.kind == quoted || sqlNumber.MatchString(token.text) {
		return token.text, true
	}
	if digits, isHex := strings.CutPrefix(token.text, "0x"); isHex {
		bytes, err := hex.DecodeString(digits)
		return string(bytes), err == nil
	}
	return "", strings.EqualFold(token.text, "NULL")
}
