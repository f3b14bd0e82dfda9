// Package app wires Atajo's parts together, and starts and stops them in order.
package app

import (
	"log/slog"
	"time"

	"atajo/internal/link"
	"atajo/internal/ratelimit"
	"atajo/internal/visitor"
)

// Storage says where an installation is kept.
type Storage struct {
	Data string // this node's folder
}

// Config is the checked settings of a server.
type Config struct {
	Storage
	Listen    string
	OpsListen string       // empty for none
	BaseURL   link.BaseURL // zero for localhost and the port of Listen
	AdminKey  string       // empty to make one on the first start

	Anonymous                             bool
	UserRate, AnonymousRate, NotFoundRate ratelimit.Rate
	Proxies                               visitor.Proxies

	CodeLength    int
	CacheBytes    uint64
	SpoolBytes    int64
	MaxStaleness  time.Duration
	ShutdownDelay time.Duration

	Version string
	Log     *slog.Logger
}
