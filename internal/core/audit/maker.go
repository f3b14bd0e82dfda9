package audit

import "time"

// makerDigits is how much of a maker's hash an event holds. The log outlives the hash, and tens of thousands of IPv4
// addresses share this much of one.
const makerDigits = 4

// RefusalEvent returns the event for a change to the end of a maker's refusal. A zero time means no refusal.
func RefusalEvent(by Actor, maker string, before, after time.Time) Event {
	action := MakerRefused
	if after.IsZero() {
		action = MakerAllowed
	}
	changes := Changes{"refusedUntil": NewChange(OrNull(before), OrNull(after))}
	return Event{Actor: by, Action: action, Subject: maker[:makerDigits], Changes: changes}
}
