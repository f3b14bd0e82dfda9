package link

import "time"

// TimeInRange reports whether a link can carry t. Options are stored as JSON,
// whose times end with the year 9999.
func TimeInRange(t time.Time) bool { return t.UTC().Year() >= 1970 && t.UTC().Year() <= 9999 }
