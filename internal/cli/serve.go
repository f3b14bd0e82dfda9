package cli

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

type serveCommand struct {
	Listen  address `default:"127.0.0.1:8080" help:"The one public port."`
	BaseURL baseURL `name:"base-url" placeholder:"URL" help:"The default domain. Unset, it stays as it last was, and at first is http://localhost:PORT. Changing it keeps every link."`
	processFlags
	AdminKey   string `placeholder:"KEY" help:"The admin user's key, 24 characters or more, applied whenever it changes. Without it, the first start makes one."`
	CodeLength *int   `placeholder:"N" help:"The length of generated codes, 7 to 10. Unset, it stays as it last was, and at first is 7."`

	Anonymous          bool            `group:"Limits" help:"Let anyone create plain links."`
	RateLimit          ratelimit.Rate  `group:"Limits" default:"3000/m" help:"New links per user, or off. N/m allows a burst of N."`
	AnonymousRateLimit ratelimit.Rate  `group:"Limits" default:"10/m" help:"New links per address for callers without a key, or off."`
	NotFoundLimit      ratelimit.Rate  `group:"Limits" default:"300/m" help:"Visits to unknown codes per public address, or off."`
	MaxConnections     int             `group:"Limits" default:"16384" help:"Open connections. Beyond three quarters of them, none is kept alive."`
	TrustedProxies     visitor.Proxies `group:"Limits" placeholder:"CIDR,..." help:"The only networks whose X-Forwarded-For and country header are believed. Unset, X-Forwarded-For is believed from loopback and private addresses."`

	GeoIP         string `group:"Statistics" name:"geoip" placeholder:"FILE" help:"An .mmdb file of countries, from MaxMind or DB-IP. A replaced file is picked up."`
	CountryHeader string `group:"Statistics" placeholder:"NAME" help:"The header in which a trusted proxy gives the country, such as CF-IPCountry."`

	CacheSize     byteSize      `group:"Operation" default:"128MiB" help:"The bound on the local cache."`
	MaxStaleness  time.Duration `group:"Operation" default:"24h" help:"How long to serve from caches without reaching the database."`
	SpoolSize     byteSize      `group:"Operation" default:"1GiB" help:"The bound on clicks that wait on disk."`
	ShutdownDelay time.Duration `group:"Operation" default:"500ms" help:"How long /-/ready answers 503 before the port closes."`

	Replica           postgresURL `group:"PostgreSQL" placeholder:"URL" help:"A standby for redirect look-ups."`
	Partitions        partitions  `group:"PostgreSQL" placeholder:"N" help:"Split the links of a new database into N hash partitions."`
	LookupConnections int         `group:"PostgreSQL" default:"8" help:"Connections for redirect look-ups, to the primary and to the replica each."`

	redisFlags
	Consume bool `group:"Kafka" default:"true" negatable:"" help:"Also record the clicks in Kafka. Turn it off where workers do that."`
}

// Validate is called by the parser.
func (s *serveCommand) Validate() error {
	switch {
	case s.Listen == "":
		return fmt.Errorf("--listen: is empty; write it as 127.0.0.1:8080, or :8080 for all interfaces")
	case s.AdminKey != "" && len(s.AdminKey) < auth.MinSecretLength:
		return fmt.Errorf("--admin-key: has %d characters, and needs %d or more", len(s.AdminKey), auth.MinSecretLength)
	case s.AdminKey != strings.TrimSpace(s.AdminKey):
		return fmt.Errorf("--admin-key: begins or ends with white space, which no request could send")
	case s.CodeLength != nil && (*s.CodeLength < code.MinLength || *s.CodeLength > code.MaxLength):
		return fmt.Errorf("--code-length: must be from %d to %d", code.MinLength, code.MaxLength)
	case s.Database == "" && s.Replica != "":
		return fmt.Errorf("--replica: needs --database, since only PostgreSQL has standbys")
	case s.Database == "" && s.Partitions != 0:
		return fmt.Errorf("--partitions: needs --database, since only PostgreSQL has partitions")
	case s.CountryHeader != "" && len(s.TrustedProxies) == 0:
		return fmt.Errorf("--country-header: needs --trusted-proxies, since any visitor could send that header")
	case s.MaxConnections < 1:
		return fmt.Errorf("--max-connections: must be 1 or more")
	case s.LookupConnections < 1:
		return fmt.Errorf("--lookup-connections: must be 1 or more")
	case s.RedisPatience <= 0:
		return fmt.Errorf("--redis-patience: must be more than 0")
	case s.SpoolSize < 1<<20:
		return fmt.Errorf("--spool-size: must be 1MiB or more")
	case s.MaxStaleness < time.Second:
		return fmt.Errorf("--max-staleness: must be 1s or more")
	case s.ShutdownDelay < 0:
		return fmt.Errorf("--shutdown-delay: must not be negative")
	}
	return nil
}

func (s *serveCommand) Run(ctx context.Context, c console) error {
	// Go collects garbage whenever the heap has doubled, which for a small heap
	// is many times a second. This is never touched, so it takes no memory
	// itself, and only gives garbage that much more room.
	ballast := make([]byte, 24<<20)
	defer runtime.KeepAlive(ballast)

	process, err := s.process(c)
	if err != nil {
		return err
	}
	process.Partitions, process.LookupConnections = int(s.Partitions), s.LookupConnections
	codeLength := 0
	if s.CodeLength != nil {
		codeLength = *s.CodeLength
	}
	return app.Serve(ctx, app.Config{
		Process:        process,
		Replica:        string(s.Replica),
		Redis:          s.redis(),
		GeoIP:          s.GeoIP,
		CountryHeader:  s.CountryHeader,
		Consume:        s.Consume,
		Listen:         string(s.Listen),
		BaseURL:        link.BaseURL(s.BaseURL),
		AdminKey:       s.AdminKey,
		Anonymous:      s.Anonymous,
		UserRate:       s.RateLimit,
		AnonymousRate:  s.AnonymousRateLimit,
		NotFoundRate:   s.NotFoundLimit,
		Proxies:        s.TrustedProxies,
		CodeLength:     codeLength,
		MaxConnections: s.MaxConnections,
		CacheBytes:     uint64(s.CacheSize),
		SpoolBytes:     int64(s.SpoolSize),
		MaxStaleness:   s.MaxStaleness,
		ShutdownDelay:  s.ShutdownDelay,
		ShowSecrets:    !s.logsJSON() && isPrivateTerminal(c.out),
		Version:        version(),
	}, func(started app.Started) {
		if s.logsJSON() {
			logStart(process.Log, started)
		} else {
			greet(c.out, started)
		}
		if started.SecretsFile != "" {
			process.Log.Info("the admin's secrets are in a file", "path", started.SecretsFile)
		}
	})
}
