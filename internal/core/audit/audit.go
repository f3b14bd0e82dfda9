// Package audit defines the records of who changed what: the events of the audit log, and the versions of a link.
//
// An event never holds a link's targets or other text. Only the link's versions do, and they are deleted with it. So
// the audit log is never rewritten, and still forgets where a deleted link led.
package audit

import "atajo/internal/core/auth"

// These are the names of actors that are not accounts.
const (
	AnonymousActor   = "(anonymous)"
	CommandLineActor = "(command line)"
	ServerActor      = "(server)"
)

// Actor is whoever did something. It holds a name and no ID, because it outlives the account.
type Actor struct {
	Name     string
	FrontEnd auth.FrontEnd
	KeyID    int64 // 0 unless they used an API key
}

// ActorOf returns the actor for what a principal does.
func ActorOf(p auth.Principal) Actor {
	actor := Actor{Name: p.Account.Name, FrontEnd: p.FrontEnd, KeyID: p.KeyID}
	switch {
	case p.FrontEnd == auth.FrontEndCLI: // Anybody who can open the database can name any account.
		actor.Name = CommandLineActor
	case p.Anonymous():
		actor.Name = AnonymousActor
	}
	return actor
}

// Server returns the actor for what a server does by itself, or because of its flags.
func Server() Actor { return Actor{Name: ServerActor, FrontEnd: auth.FrontEndServer} }

// MaxEventLinks is the most links that one Event is about. The IDs of entries depend on it, so it must not change.
const MaxEventLinks = 1000

// Event is one thing that an actor did. It has either a Subject or Links. An event about several links is stored once,
// so that a batch of creates costs one more row, and is shown as an entry for each link.
type Event struct {
	Actor   Actor
	Action  Action
	Subject string // the name of a user, team, domain or host, or the ID of a key, webhook, share or report
	Links   []LinkRef
	Changes Changes

	// Owner is the account that the event belongs to: the one that it is about, or the one that has the link or the
	// key. It is auth.NoOwner for an event of the whole installation.
	Owner int64
	// FormerOwner is the account that the event has taken links from, or auth.NoOwner.
	FormerOwner int64
}

// LinkRef names one version of a link in an Event. It is stored as JSON under the names in the tags.
type LinkRef struct {
	ID int64 `json:"i"`
	// Subject is the link's code. If the link is not on the default domain, its domain and a slash come first.
	Subject string `json:"s"`
	Version int64  `json:"v"`
	// RevertedTo is the earlier version that this one has put back, or 0.
	RevertedTo int64 `json:"r,omitzero"`
}
