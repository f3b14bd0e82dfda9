package cli

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
)

// minStatusInterval is the shortest time between two redraws of a statusLine.
const minStatusInterval = 100 * time.Millisecond

// statusLine shows progress on the last line of a terminal, which it overwrites with each update. If its writer is not
// a terminal, only println has an effect.
type statusLine struct {
	w          io.Writer
	isTerminal bool
	width      int // The length of the text on display, or 0 if there is none.
	updatedAt  time.Time
}

func newStatusLine(w io.Writer) *statusLine { return &statusLine{w: w, isTerminal: isTerminal(w)} }

// update replaces the status, unless the previous update was less than minStatusInterval ago.
func (s *statusLine) update(format string, args ...any) {
	if !s.isTerminal || time.Since(s.updatedAt) < minStatusInterval {
		return
	}
	text := fmt.Sprintf(format, args...)
	fmt.Fprintf(s.w, "\r%-*s", s.width, text) // The padding erases the rest of a longer status.
	s.width = len(text)
	s.updatedAt = time.Now()
}

// clear erases the status, and leaves the cursor at the start of its line.
func (s *statusLine) clear() {
	if s.width > 0 {
		fmt.Fprintf(s.w, "\r%*s\r", s.width, "")
		s.width = 0
	}
}

// println prints a permanent line in place of the status. The line may quote an untrusted file, so control characters
// are replaced with spaces.
func (s *statusLine) println(line string) {
	s.clear()
	fmt.Fprintln(s.w, strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
}
