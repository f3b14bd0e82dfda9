package cli

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
)

// statusLine shows progress below a command's other lines, but only on a terminal.
type statusLine struct {
	w        io.Writer
	terminal bool
	width    int // of what it shows
	shownAt  time.Time
}

func newStatusLine(w io.Writer) *statusLine { return &statusLine{w: w, terminal: isTerminal(w)} }

func (s *statusLine) show(format string, args ...any) {
	if !s.terminal || time.Since(s.shownAt) < 100*time.Millisecond {
		return
	}
	text := fmt.Sprintf(format, args...)
	fmt.Fprintf(s.w, "\r%-*s", s.width, text)
	s.width, s.shownAt = len(text), time.Now()
}

func (s *statusLine) clear() {
	if s.width > 0 {
		fmt.Fprintf(s.w, "\r%*s\r", s.width, "")
		s.width = 0
	}
}

// println prints a line that stays. It may quote a file, so it drops control characters.
func (s *statusLine) println(line string) {
	s.clear()
	fmt.Fprintln(s.w, strings.Join(strings.FieldsFunc(line, unicode.IsControl), " "))
}
