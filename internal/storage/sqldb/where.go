package sqldb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/auth"
)

// where builds the WHERE clause of a query, and numbers its arguments.
type where struct {
	conditions []string
	args       []any
}

func (w *where) String() string {
	if len(w.conditions) == 0 {
		return `TRUE`
	}
	return strings.Join(w.conditions, ` AND `)
}

func (w *where) clone() *where {
	return &where{conditions: slices.Clone(w.conditions), args: slices.Clone(w.args)}
}

// bind adds an argument, and returns its placeholder.
func (w *where) bind(arg any) string {
	w.args = append(w.args, arg)
	return "$" + strconv.Itoa(len(w.args))
}

// bindEach adds several arguments, and returns their placeholders.
func bindEach[T any](w *where, args []T) []string {
	placeholders := make([]string, len(args))
	for i, arg := range args {
		placeholders[i] = w.bind(arg)
	}
	return placeholders
}

// add adds a condition, which has a %s for each argument.
func (w *where) add(condition string, args ...any) {
	placeholders := make([]any, len(args))
	for i, arg := range args {
		placeholders[i] = w.bind(arg)
	}
	w.conditions = append(w.conditions, fmt.Sprintf(condition, placeholders...))
}

// addOwners adds the condition that the account ID in a column is among the given owners.
func (w *where) addOwners(column string, owners auth.Owners) {
	switch {
	case owners.All():
	case owners.None():
		w.add(`FALSE`)
	default:
		w.add(column+` = %s`, owners.OwnerID())
	}
}

// addPosition compares a row's position, which is in the columns rank and id, with p. It does nothing if p is nil.
func (w *where) addPosition(d *dialect, rank, id, operator string, p *Position) {
	switch {
	case p == nil:
	case rank == id:
		w.add(id+` `+operator+` %s`, p.ID)
	default:
		w.add(`(`+rank+`, `+id+`) `+operator+` (%s, %s`+d.seekID+`)`, p.Rank, p.ID)
	}
}

// direction is the way in which a query goes through the positions of links.
type direction bool

const (
	descending direction = false // the order of lists
	ascending  direction = true
)

// orderBy returns the terms of an ORDER BY clause for the position in the columns rank and id.
func (d direction) orderBy(rank, id string) string {
	if d == ascending {
		return rank + `, ` + id
	}
	return rank + ` DESC, ` + id + ` DESC`
}

// keyword returns what follows a column in an ORDER BY clause.
func (d direction) keyword() string {
	if d == ascending {
		return ` ASC`
	}
	return ` DESC`
}

// compare returns a negative number if a comes before b in this direction.
func (d direction) compare(a, b Position) int {
	if d == ascending {
		return a.Compare(b)
	}
	return b.Compare(a)
}

// after returns the operator that selects the rows that come after a position.
func (d direction) after() string {
	if d == ascending {
		return `>`
	}
	return `<`
}

// before returns the operator that selects the rows that come before a position.
func (d direction) before() string { return (!d).after() }

// like returns a condition that matches a column against the likePattern that is bound to a placeholder.
func like(column, operator, placeholder string) string {
	return column + ` ` + operator + ` ` + placeholder + ` ESCAPE '\'`
}

// likePattern returns the LIKE pattern for values that contain text.
func likePattern(text string) string { return "%" + escapeLike(text) + "%" }

// escapeLike returns the LIKE pattern for text itself.
func escapeLike(text string) string {
	return strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(text)
}
