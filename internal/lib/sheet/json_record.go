package sheet

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// KeyColumn is the name of the column that holds the keys of a JSON object whose values are the records.
const KeyColumn = "member name"

// readRecord visits the next value as a row. The members of an object and the elements of an array each become a
// cell, and any other value is taken as a URL. key is the record's name in its parent object, or nil in an array.
func (r *jsonReader) readRecord(key *string) error {
	r.advance() // The limit on a row's size counts from here.
	var raw json.RawMessage
	if err := r.decoder.Decode(&raw); err != nil {
		return err
	}
	if r.page.Records == 0 {
		r.page.ID = sha256.Sum256(raw)
	}
	r.page.Records++

	start := r.decoder.InputOffset() - int64(len(raw))
	row := Row{
		Table: r.table,
		Line:  r.text.advanceTo(start),
		Cells: make([]string, len(r.table.Columns)),
	}
	if key != nil {
		r.setCell(&row, KeyColumn, KeyColumn, *key)
	}
	switch raw[0] {
	case '{':
		r.setMembers(&row, raw)
	case '[':
		r.setElements(&row, raw)
	default:
		r.setCell(&row, "url", "url", cellText(raw))
	}
	if len(r.table.Columns) > MaxColumns {
		return tooManyColumnsError(row.Line)
	}
	return r.visit(row)
}

// setMembers gives each member of a record a cell. A member that is itself an object is flattened if possible, and
// otherwise kept as JSON.
func (r *jsonReader) setMembers(row *Row, object json.RawMessage) {
	members, names := sortedMembers(object)
	for _, name := range names {
		value := members[name]
		if value[0] == '{' && r.setNestedMembers(row, name, value) {
			continue
		}
		r.setCell(row, name, name, cellText(value))
	}
}

// setNestedMembers gives a cell to each member of a nested object whose dotted name, such as "meta.title", is
// already a column or is known to the caller. It reports whether there was any such member.
func (r *jsonReader) setNestedMembers(row *Row, parent string, object json.RawMessage) bool {
	found := false
	members, names := sortedMembers(object)
	for _, name := range names {
		dotted := parent + "." + name
		if _, isColumn := r.columns[dotted]; isColumn || r.file.options.KindOf(dotted) != UnknownName {
			r.setCell(row, dotted, dotted, cellText(members[name]))
			found = true
		}
	}
	return found
}

// sortedMembers returns the members of an object that is known to be valid JSON, and their names in order.
func sortedMembers(object json.RawMessage) (members map[string]json.RawMessage, names []string) {
	_ = json.Unmarshal(object, &members)
	return members, slices.Sorted(maps.Keys(members))
}

// setElements gives each element of an array a cell in a column without a name.
func (r *jsonReader) setElements(row *Row, array json.RawMessage) {
	var elements []json.RawMessage
	_ = json.Unmarshal(array, &elements) // readRecord has checked that the JSON is valid.
	for i, element := range elements {
		columnID := "\x00" + strconv.Itoa(i) // The NUL keeps it apart from the names of members.
		r.setCell(row, columnID, "", cellText(element))
	}
}

// setCell sets the row's cell in the column with the given ID. If there is no such column, it adds one to the table
// under the given name.
func (r *jsonReader) setCell(row *Row, columnID, columnName, text string) {
	column, exists := r.columns[columnID]
	if !exists {
		column = len(r.table.Columns)
		r.columns[columnID] = column
		r.table.Columns = append(r.table.Columns, columnName)
		row.Cells = append(row.Cells, "")
	}
	row.Cells[column] = text
}

// cellText returns the content of a JSON string, "" for null, and the JSON text of any other value. The value must
// be valid JSON.
func cellText(value json.RawMessage) string {
	switch {
	case value[0] == 'n':
		return ""
	case value[0] != '"':
		return string(value)
	case !slices.Contains(value, '\\'): // A string without escapes needs no decoder.
		return string(value[1 : len(value)-1])
	}
	var text string
	_ = json.Unmarshal(value, &text)
	return text
}
