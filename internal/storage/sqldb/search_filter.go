package sqldb

import (
	"fmt"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/core/search"
)

// addSearchWord adds the condition that a link matches a word. This condition alone decides what a search finds. The
// search index only spares a scan the links that cannot meet it.
func (w *where) addSearchWord(d *dialect, word search.Word) {
	// Adding the slash to each key takes time, so it is done only for a word such as "/code".
	const path = `('/' || l.key)`
	code := `l.key`
	if strings.HasPrefix(word.Text, "/") {
		code = path
	}

	pattern := w.bind(likePattern(word.Text))
	matches := []string{
		like(code, d.likeNoCase, pattern),
		like(`l.words`, `LIKE`, pattern),
		like(`l.url`, d.likeNoCase, pattern),
	}
	for _, wanted := range word.Paths() {
		isKey := like(path, d.likeNoCase, w.bind(escapeLike(wanted)))
		isLineOfWords := like("(l.words || '\n')", `LIKE`, w.bind(likePattern("\n"+wanted+"\n")))
		matches = append(matches,
			fmt.Sprintf(`(l.domain_id + 0 = %s AND (%s OR %s))`, w.bind(word.Domain), isKey, isLineOfWords))
	}

	// A link from before the search index has no normalized words until the indexer reaches it. Meanwhile it is found
	// by its exact letters.
	if folded := link.Fold(word.Typed); folded != word.Text {
		exact := w.bind(likePattern(folded))
		matches = append(matches, like(code, d.likeNoCase, exact), like(`l.words`, `LIKE`, exact))
	}
	if encoded := percentEncode(word.Typed); !strings.EqualFold(encoded, word.Text) {
		matches = append(matches, like(`l.url`, d.likeNoCase, w.bind(likePattern(encoded))))
	}
	w.add(`(` + strings.Join(matches, ` OR `) + `)`)
}

// percentEncode encodes the bytes outside ASCII, as a stored target has them.
func percentEncode(text string) string {
	var encoded []byte
	for _, c := range []byte(text) {
		if c > '~' {
			encoded = fmt.Appendf(encoded, "%%%02X", c)
		} else {
			encoded = append(encoded, c)
		}
	}
	return string(encoded)
}
