// Package click holds the plain values of the click pipeline: single clicks,
// the tallies that they add up to, and the batches in which tallies travel.
package click

import "atajo/internal/core/link"

// Spans of time in seconds. Every offset from UTC in use is a whole number of
// quarter-hours, so quarter-hour counts can be summed exactly in any zone.
const (
	QuarterSeconds = 15 * 60
	HourSeconds    = 60 * 60
	DaySeconds     = 24 * HourSeconds
)

// Click is one redirected visit.
type Click struct {
	Route *link.Route
	At    int64 // Unix seconds

	// Bot names the program that made the click. It is empty for a person, and
	// only then do the other fields count.
	Bot string

	Visitor                                    VisitorHash
	Referrer, Country, Browser, System, Device string
	Target                                     string // empty unless the link has rules or a split
}

// Subject names what a tally is about: a link (its ID), all links of one user
// (the user's ID, negated), or Everything.
type Subject int64

// Everything is the subject that covers the whole installation.
const Everything Subject = 0

// OfLink returns the subject for one link.
func OfLink(id int64) Subject { return Subject(id) }

// OfOwner returns the subject for all links of one user.
func OfOwner(id int64) Subject { return Subject(-id) }

// Link returns the ID of the link that s names, if it names one.
func (s Subject) Link() (int64, bool) { return int64(s), s > 0 }

const (
	shards     = 256 // of links, and as many of users
	neighbours = 64

	// NumShards is more than the highest shard.
	NumShards = 2*shards + 1
)

// Shard returns the share of the pending tallies that holds s. Links with
// neighbouring IDs share a shard, so folding one touches few database pages.
// Users have shards of their own, so an overview never reads links' tallies.
// Shard numbers are stored: the rule cannot change without a migration.
func (s Subject) Shard() int {
	switch {
	case s > 0:
		return int(s / neighbours % shards)
	case s < 0:
		return shards - int(s%shards)
	default:
		return 2 * shards
	}
}

// Floor returns the start of the span that holds the Unix time t.
func Floor(t, span int64) int64 {
	return t - (t%span+span)%span
}
