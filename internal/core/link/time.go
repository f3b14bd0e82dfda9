package link

import "time"

const (
	minYear = 1970
	// maxYear is the last year that time.Time can encode as JSON, which is how
	// Options are stored.
	maxYear = 9999
)

// TimeInRange reports whether t can be stored as one of a link's times.
func TimeInRange(t time.Time) bool {
	year := t.UTC().Year()
	return minYear <= year && year <= maxYear
}
