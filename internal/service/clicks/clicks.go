// Package clicks lists, exports and erases single clicks, and follows their feed (feed.go).
//
// A Query becomes a click.Selection by the rules of package stats, so that a list holds exactly the clicks that
// statistics count (selection.go). The log returns events, which hold only the IDs of a link and a target. A joiner
// looks those up in batches, and makes a Click of each event (joiner.go).
package clicks

import (
	"atajo/internal/clicks/eventlog"
	"atajo/internal/service/accounts"
	"atajo/internal/service/domains"
	"atajo/internal/service/stats"
	"atajo/internal/service/transfer"
	"atajo/internal/storage/sqldb"
)

// Config is what a Service needs. All fields are required.
type Config struct {
	DB       *sqldb.DB
	Log      *eventlog.Log
	Owners   *accounts.Owners
	Domains  *domains.Service
	Stats    *stats.Service
	Transfer *transfer.Service // limits a user's exports, and adds them to the audit log
}

// Service reads and erases single clicks. It is safe for concurrent use.
type Service struct {
	config  Config
	waiters *feedWaiters
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{config: config, waiters: &feedWaiters{store: config.DB.ClickLog, byAccount: map[int64]int{}}}
}
