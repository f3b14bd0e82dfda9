package app

import (
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/core/webhook"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/storage/kafka"
	"atajo/internal/storage/redis"
)

// Storage says where an installation is kept.
type Storage struct {
	// DataDir is this node's data folder. It may be empty for a short-lived command on PostgreSQL.
	DataDir string
	// PostgresURL selects PostgreSQL. If it is empty, the database is a SQLite file in DataDir.
	PostgresURL string
	// Partitions is the number of hash partitions for the links of a new PostgreSQL database, or 0 for none.
	Partitions int
	// Connections is the most connections to the PostgreSQL primary, or 0 for the default.
	Connections int
	// LookupConnections is how many of them are for redirect lookups, or 0 for the default.
	LookupConnections int
	// ClickHouse is where single clicks are kept. If it is not set, they are in the database.
	ClickHouse clickhouse.URL
}

// ProcessConfig holds the settings that a server and a worker share.
type ProcessConfig struct {
	Storage
	Kafka Kafka
	// StatsRetention is how long statistics are kept. Zero keeps them forever.
	StatsRetention time.Duration
	// ClickRetention is how long single clicks are kept. Zero keeps none.
	ClickRetention time.Duration
	// AuditRetention is how long the audit log is kept. Zero keeps it forever.
	AuditRetention time.Duration
	// ClickLogBytes bounds the single clicks in the database.
	ClickLogBytes int64
	// OpsListen is the address of the private port for metrics and profiles, or empty for none.
	OpsListen string
	Log       *slog.Logger
	// DroppedLogLines returns how many lines the log has dropped because its destination was too slow. It may be nil.
	DroppedLogLines func() uint64
	// Version is the program's version, which the API and the metrics report.
	Version string
}

// Kafka says how to reach the topic of clicks. Kafka is not used if Brokers is empty.
type Kafka struct {
	Brokers []string
	Topic   string
	// Group is the consumer group. If it is empty, a name is derived from the ID of the database instance.
	Group string
	// Compression is "none", "gzip", "snappy", "lz4" or "zstd".
	Compression string
	// TLS is nil for a plain connection.
	TLS *tls.Config

	// SASL names the authentication mechanism for User and Password, or is empty for none.
	SASL     string
	User     string
	Password string
}

func (k Kafka) enabled() bool { return len(k.Brokers) > 0 }

// connectionConfig returns the part of a client's configuration that does not depend on the process.
func (k Kafka) connectionConfig() kafka.Config {
	return kafka.Config{
		Brokers:     k.Brokers,
		Topic:       k.Topic,
		Compression: k.Compression,
		TLS:         k.TLS,
		SASL:        k.SASL,
		User:        k.User,
		Password:    k.Password,
	}
}

// Redis says how to reach the cache that nodes share. Redis is not used if URL is empty.
type Redis struct {
	URL string
	// RootCAs are the certificate authorities to trust, or nil for the system's.
	RootCAs *x509.CertPool
	// Certificates are offered to a server that asks for a client certificate.
	Certificates []tls.Certificate
	// Timeout is how long a visit waits for Redis before it asks the database.
	Timeout time.Duration
}

// connectionConfig returns the part of a client's configuration that does not depend on the process.
func (r Redis) connectionConfig() redis.Config {
	return redis.Config{URL: r.URL, RootCAs: r.RootCAs, Certificates: r.Certificates, Timeout: r.Timeout}
}

// ServerConfig holds the settings of a server. The caller must have validated them.
type ServerConfig struct {
	ProcessConfig

	// Listen is the address of the public port.
	Listen string
	TLS    TLS
	// BaseURL is the default domain. If it is zero, the server uses the one that an earlier start was given, or else
	// localhost with the port that it listens on.
	BaseURL link.BaseURL
	// CodeLength is the length of generated codes. Zero keeps the length of the previous start.
	CodeLength int
	// AdminKey is the admin user's API key. If it is empty, the first start generates one.
	AdminKey string

	SignOn SignOn

	// ReplicaURL is a PostgreSQL standby for redirect lookups, or empty for none.
	ReplicaURL string
	Redis      Redis
	// Consume makes the server record the clicks in Kafka, as a worker does. It has no effect without Kafka.
	Consume bool

	AllowAnonymous   bool           // Anybody may create plain links.
	UserRate         ratelimit.Rate // The limit on new links for each user.
	AnonymousRate    ratelimit.Rate // The limit on new anonymous links for each address.
	MakerRetention   time.Duration  // How long an anonymous link keeps its maker, or 0 if it gets none.
	NotFoundRate     ratelimit.Rate // The limit on visits to unknown codes for each address.
	NodeNotFoundRate ratelimit.Rate // The limit on look-ups of unknown codes for the whole node.
	MaxConnections   int
	TrustedProxies   visitor.Proxies
	WebhookAllow     webhook.AllowList // The private networks that webhooks may reach.
	AllowSchemes     link.Schemes      // What targets may begin with besides http and https.
	// IdleTimeout is how long a connection may wait for its next request. Zero selects the defaults of package server.
	IdleTimeout time.Duration
	// AccessLog gets a line for each request. It is nil if there is no access log.
	AccessLog *slog.Logger

	// GeoIPFile and CountryHeader are the two sources of a visitor's country. Either or both may be empty.
	GeoIPFile     string
	CountryHeader string

	CacheBytes uint64
	SpoolBytes int64
	// MaxStaleness is how long the server may answer from its caches without reaching the database.
	MaxStaleness time.Duration
	// ShutdownDelay is how long the server reports that it is not ready before it closes the public port. This gives
	// a load balancer time to stop sending requests.
	ShutdownDelay time.Duration

	// ShowSecrets puts the admin's secrets into ServerInfo, instead of a file in the data folder. Set it only if a
	// person reads what is printed from ServerInfo, and no log records it.
	ShowSecrets bool
}
