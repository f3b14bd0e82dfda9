package sqldb

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"atajo/internal/core/link"
)

// where collects the conditions of a query, and numbers their arguments.
type where struct {
	conditions []string
	args       []any
}

func (w *where) String() string { return cmp.Or(strings.Join(w.conditions, ` AND `), `TRUE`) }

func (w *where) bind(arg any) string {
	w.args = append(w.args, arg)
	return "$" + strconv.Itoa(len(w.args))
}

// add takes a condition with a %s for each argument.
func (w *where) add(condition string, args ...any) {
	placeholders := make([]any, len(args))
	for i, arg := range args {
		placeholders[i] = w.bind(arg)
	}
	w.conditions = append(w.conditions, fmt.Sprintf(condition, placeholders...))
}

// paced lets a statement that goes through many IDs give way to requests. It must
// come first, or it would see only the rows that the other conditions leave.
func (w *where) paced(d dialect, id string) {
	if d.pausing != "" {
		w.add(fmt.Sprintf(d.pausing, id))
	}
}

// onDomain keeps the links of one domain, unless it is nil.
func (w *where) onDomain(domain *int64) {
	if domain != nil && *domain == link.DefaultDomain {
		w.add(`l.domain_id + 0 = 0`) // the sum keeps planners off the index of codes
	} else if domain != nil {
		w.add(`l.domain_id <> 0 AND l.domain_id = %s`, *domain)
	}
}

// search keeps the links that hold text, unless it is empty.
func (w *where) search(d dialect, text string) {
	if text == "" {
		return
	}
	like := ` ` + d.likeNoCase + ` `
	anyOf := `l.key` + like + `%[1]s ESCAPE '\' OR l.words LIKE %[1]s ESCAPE '\' OR l.url` + like + `%[2]s ESCAPE '\'`
	patterns := []any{containing(link.Fold(text)), containing(asInURL(text))}
	// Targets are most of what a search reads, so read them twice only if that can find more.
	if lower := asInURL(strings.ToLower(text)); !strings.EqualFold(lower, asInURL(text)) {
		anyOf, patterns = anyOf+` OR l.url`+like+`%[3]s ESCAPE '\'`, append(patterns, containing(lower))
	}
	w.add(`(`+anyOf+`)`, patterns...)
}

// containing returns the LIKE pattern for values that hold text.
func containing(text string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(text) + "%"
}

// asInURL percent-encodes the bytes that no stored target holds as they are.
func asInURL(text string) string {
	var b []byte
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' {
			b = fmt.Appendf(b, "%%%02X", c)
		} else {
			b = append(b, c)
		}
	}
	return string(b)
}
