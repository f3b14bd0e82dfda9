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
// people. An empty name means a direct visit among Referrers, and elsewhere a value
// that is unknown or was not given.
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
	// that link's own aggregate. A single click has a TargetID instead.
	Targets

	// Aggregates of data format 1 lack the dimensions from here on.
	Cities
	Languages
	UTMSources
	UTMMediums
	UTMCampaigns

	// NumDimensions is the number of dimensions.
	NumDimensions
)

// maxNameBytes is the length limit of a name.
const maxNameBytes = 255

// field returns the number of the aggregate's field that holds the counts of d.
func (d Dimension) field() protowire.Number {
	if d >= Cities {
		return fieldAggregateCities + protowire.Number(d-Cities)
	}
	return fieldAggregateReferrers + protowire.Number(d)
}

// dimensionOfField is the inverse of Dimension.field. It returns false for a
// field that holds something else.
func dimensionOfField(field protowire.Number) (Dimension, bool) {
	if field >= fieldAggregateCities {
		return Cities + Dimension(field-fieldAggregateCities), field <= UTMCampaigns.field()
	}
	return Dimension(field - fieldAggregateReferrers), field >= fieldAggregateReferrers && field <= Targets.field()
}

// TargetID identifies one of the target URLs that a link has or had. Single clicks
// hold it in place of the URL, which keeps them small, and leaves no URL behind when
// the link is deleted.
type TargetID uint32

// TargetIDOf returns the ID of a URL, which is also that of its TargetName. IDs are
// stored, so this function must never change.
func TargetIDOf(url string) TargetID { return TargetID(xxhash.Sum64String(TargetName(url))) }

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
