package redirect

import (
	"strings"

	"atajo/internal/core/link"
)

// addedPathOf returns what a visit adds to the code of a link that forwards paths. path is still percent-encoded, and
// start is an offset in its decoded form.
//
// One "+" at the end asks for a preview. "%2B", and the "++" of a name such as "C++", are part of the added path.
func addedPathOf(path string, start int) (added string, isPreview bool) {
	path = path[link.EscapedLength(path, start):]
	added = link.TrimBlanks(strings.TrimLeft(path, "/"))
	if strings.HasSuffix(added, "++") {
		return added, false
	}
	return strings.CutSuffix(added, "+")
}
