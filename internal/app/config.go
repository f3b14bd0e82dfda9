// Package app wires Atajo's parts together, and starts and stops them in order.
package app

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

// Storage says where an installation is kept.
type Storage struct {
	Data     string // this node's folder; empty for a command on PostgreSQL that was given none
	Database string // a PostgreSQL URL; empty for SQLite in Data

	Partitions        int // of a new PostgreSQL database
	LookupConnections int
}

// Process is the settings that a server and a worker share.
type Process struct {
	Storage
	Kafka     Kafka
	Retention time.Duration // of statistics; 0 for ever
	OpsListen string        // empty for none
	Log       *slog.Logger
}

// Kafka says how to reach the topic of clicks. Without brokers there is none.
type Kafka struct {
	Brokers []string
	Topic   string
	Group   string      // empty for one of this installation's own
	TLS     *tls.Config // nil for none

	SASL, User, Password string
}

// Redis says how to reach the shared cache. Without a URL there is none.
type Redis struct {
	URL      string
	RootCAs  *x509.CertPool
	Patience time.Duration
}

// Config is the checked settings of a server.
type Config struct {
	Process
	Listen   string
	BaseURL  link.BaseURL // zero for the saved one, or else localhost and the port of Listen
	AdminKey string       // empty to make one on the first start

	Replica string // a PostgreSQL URL; empty for none
	Redis   Redis
	Consume bool // record the clicks in Kafka, if there is one

	Anonymous                             bool
	UserRate, AnonymousRate, NotFoundRate ratelimit.Rate
	Proxies                               visitor.Proxies

	GeoIP, CountryHeader string // empty for none

	CodeLength     int // 0 for the saved one
	MaxConnections int
	CacheBytes     uint64
	SpoolBytes     int64
	MaxStaleness   time.Duration
	ShutdownDelay  time.Duration

	// ShowSecrets says that a person reads what Serve announces, and no log does.
	ShowSecrets bool

	Version string
}
