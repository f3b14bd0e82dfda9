package click

import (
	"strconv"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/encoding/protowire"
)

// Dimension is a property by which clicks are broken down. Its values, such as
// "DE" or "Firefox", are called names.
type Dimension uint8

// These are the dimensions. BotNames counts only bots, and the others count only
// people. An empty name means a direct visit among Referrers, and an unknown
// value among Countries, Browsers, Systems and Devices.
//
// The order decides the field numbers in the encoding, so it must not change.
const (
	Referrers Dimension = iota
	Countries
	Browsers
	Systems
	Devices
	BotNames
	// Targets is counted only for a link that has rules or a split, and only in
	// that link's own aggregate.
	Targets

	numDimensions
)

// maxNameBytes is the length limit of a name.
const maxNameBytes = 255

// field returns the number of the aggregate's field that holds the counts of d.
func (d Dimension) field() protowire.Number {
	return fieldAggregateFirstCount + protowire.Number(d)
}

// dimensionOfField is the inverse of Dimension.field. It returns false for a
// field that holds something else.
func dimensionOfField(field protowire.Number) (Dimension, bool) {
	ok := field >= fieldAggregateFirstCount && field < numDimensions.field()
	return Dimension(field - fieldAggregateFirstCount), ok
}

// TargetName returns the name under which a target URL is counted. That is the
// URL itself if it fits. A longer URL is cut short, and gets a hash of the whole
// URL as a suffix so that it stays distinct.
func TargetName(url string) string {
	const suffixRoom = 32
	if len(url) <= maxNameBytes {
		return url
	}
	return url[:maxNameBytes-suffixRoom] + "…" + strconv.FormatUint(xxhash.Sum64String(url), 36)
}
