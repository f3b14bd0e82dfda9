package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/core/webhook"
	"atajo/internal/lib/background"
	"atajo/internal/lib/ratelimit"
)

// serveCommand declares its flags in the order in which --help lists them.
type serveCommand struct {
	Listen  *listenAddress  `placeholder:"127.0.0.1:8080" helpkey:"serve --listen"`
	BaseURL optionalBaseURL `name:"base-url" placeholder:"URL" helpkey:"serve --base-url"`
	processFlags
	AdminKey   string `secret:"" placeholder:"KEY" helpkey:"serve --admin-key"`
	CodeLength *int   `placeholder:"N" helpkey:"serve --code-length"`

	TLS       tlsFlags       `embed:"" group:"HTTPS"`
	SignOn    signOnFlags    `embed:"" group:"Single sign-on"`
	Limits    limitFlags     `embed:"" group:"Limits"`
	Countries countryFlags   `embed:"" group:"Statistics"`
	Operation operationFlags `embed:"" group:"Operation"`
	Postgres  postgresFlags  `embed:"" group:"PostgreSQL"`
	Redis     redisFlags     `embed:"" group:"Redis"`

	Consume bool `group:"Kafka" default:"true" negatable:"" helpkey:"serve --consume"`
}

type limitFlags struct {
	Anonymous bool `help:"Let anyone create plain links."`

	MakerRetention offOrDuration `default:"30d" help:"How long an anonymous link keeps its maker's hash, or off."`

	RateLimit          ratelimit.Rate `default:"3000/m" help:"New links per user, or off. N/m allows a burst of N."`
	AnonymousRateLimit ratelimit.Rate `default:"10/m" help:"New links per address for callers without a key, or off."`
	NotFoundLimit      ratelimit.Rate `default:"300/m" help:"Visits to unknown codes per public address, or off."`
	NodeNotFoundLimit  ratelimit.Rate `default:"5000/s" help:"Look-ups of unknown codes on this node, or off."`

	MaxConnections int `default:"16384" help:"Open connections. Beyond three quarters of them, none is kept alive."`

	IdleTimeout *time.Duration `placeholder:"2m" helpkey:"serve --idle-timeout"`

	TrustedProxies visitor.Proxies   `placeholder:"CIDR,..." helpkey:"serve --trusted-proxies"`
	WebhookAllow   webhook.AllowList `placeholder:"CIDR,..." helpkey:"serve --webhook-allow"`
	AllowSchemes   link.Schemes      `placeholder:"SCHEME,..." helpkey:"serve --allow-schemes"`
}

type countryFlags struct {
	GeoIPFile string `name:"geoip" placeholder:"FILE" helpkey:"serve --geoip"`
	Header    string `name:"country-header" placeholder:"NAME" helpkey:"serve --country-header"`
}

type operationFlags struct {
	CacheSize     byteSize      `default:"128MiB" help:"The bound on the local cache."`
	MaxStaleness  time.Duration `default:"24h" help:"How long to serve from caches without reaching the database."`
	SpoolSize     byteSize      `default:"1GiB" help:"The bound on clicks that wait on disk."`
	ShutdownDelay time.Duration `default:"500ms" help:"How long /-/ready answers 503 before the port closes."`
	AccessLog     bool          `helpkey:"serve --access-log"`
}

type postgresFlags struct {
	Replica           postgresURL    `secret:"" placeholder:"URL" help:"A standby for redirect look-ups."`
	Partitions        partitionCount `placeholder:"N" help:"Split the links of a new database into N hash partitions."`
	LookupConnections *int           `placeholder:"N" helpkey:"serve --lookup-connections"`
}

type redisFlags struct {
	URL     string        `name:"redis" secret:"" placeholder:"URL" helpkey:"serve --redis"`
	CA      caFile        `name:"redis-ca" placeholder:"FILE" helpkey:"serve --redis-ca"`
	Cert    certFile      `name:"redis-cert" placeholder:"FILE" helpkey:"serve --redis-cert"`
	Timeout time.Duration `name:"redis-patience" default:"10ms" helpkey:"serve --redis-patience"`
}

func (f redisFlags) config() app.Redis {
	return app.Redis{URL: f.URL, RootCAs: f.CA.pool, Certificates: f.Cert.certificates, Timeout: f.Timeout}
}

// Validate checks the ranges and combinations of flags that their types do not check.
func (cmd *serveCommand) Validate() error {
	switch {
	case cmd.Listen != nil && *cmd.Listen == "":
		return errors.New("--listen: is empty; write it as 127.0.0.1:8080, or :8080 for all interfaces")
	case cmd.AdminKey != "" && len(cmd.AdminKey) < auth.MinSecretLength:
		return fmt.Errorf("--admin-key: has %d characters, and needs %d or more",
			len(cmd.AdminKey), auth.MinSecretLength)
	case cmd.AdminKey != strings.TrimSpace(cmd.AdminKey):
		return errors.New("--admin-key: begins or ends with white space, which no request could send")
	case cmd.CodeLength != nil && (*cmd.CodeLength < code.MinLength || *cmd.CodeLength > code.MaxLength):
		return fmt.Errorf("--code-length: must be from %d to %d", code.MinLength, code.MaxLength)
	case cmd.Postgres.Replica != "" && cmd.Database == "":
		return errors.New("--replica: needs --database, since only PostgreSQL has standbys")
	case cmd.Countries.Header != "" && len(cmd.Limits.TrustedProxies) == 0:
		return errors.New("--country-header: needs --trusted-proxies, since any visitor could send that header")
	case cmd.Limits.IdleTimeout != nil && *cmd.Limits.IdleTimeout < time.Second:
		return errors.New("--idle-timeout: must be 1s or more")
	case cmd.Limits.MaxConnections < 1:
		return errors.New("--max-connections: must be 1 or more")
	case cmd.Redis.Timeout <= 0:
		return errors.New("--redis-patience: must be more than 0")
	case cmd.Operation.SpoolSize < humanize.MiByte:
		return errors.New("--spool-size: must be 1MiB or more")
	case cmd.Operation.MaxStaleness < time.Second:
		return errors.New("--max-staleness: must be 1s or more")
	case cmd.Operation.ShutdownDelay < 0:
		return errors.New("--shutdown-delay: must not be negative")
	}
	if err := cmd.TLS.check(cmd.TLS.plainAddress(cmd.Listen)); err != nil {
		return err
	}
	// A base URL that an earlier start has saved is checked once the database is open.
	if cmd.BaseURL != (optionalBaseURL{}) {
		if err := cmd.TLS.config().CheckBaseURL(link.BaseURL(cmd.BaseURL)); err != nil {
			return err
		}
	}
	if err := cmd.SignOn.check(cmd.Limits.TrustedProxies); err != nil {
		return err
	}
	if err := cmd.Postgres.Partitions.checkDatabase(cmd.Database); err != nil {
		return err
	}
	return checkPoolSizes(cmd.DatabaseConnections, cmd.Postgres.LookupConnections, cmd.Database)
}

func (cmd *serveCommand) Run(ctx context.Context, c console) error {
	background.ReserveProcs()

	logQueue := c.queueStderr()
	defer logQueue.Flush(logFlushTimeout)
	config, err := cmd.serverConfig(c)
	if err != nil {
		return err
	}
	config.DroppedLogLines = logQueue.Dropped
	if cmd.Operation.AccessLog {
		config.AccessLog = cmd.Log.newLoggerTo(logQueue.LowPriority(), slog.LevelInfo)
	}
	return app.Serve(ctx, config, func(server app.ServerInfo) {
		logQueue.Flush(logFlushTimeout) // The warnings of the start come before the banner.
		if cmd.Log.isJSON() {
			logServing(config.Log, server)
		} else {
			printBanner(c.stdout, server)
		}
		if server.SecretsFile != "" {
			config.Log.Info("the admin's secrets are in a file", "path", server.SecretsFile)
		}
	})
}

// serverConfig converts the flags for package app.
func (cmd *serveCommand) serverConfig(c console) (app.ServerConfig, error) {
	processConfig, err := cmd.processConfig(c)
	if err != nil {
		return app.ServerConfig{}, err
	}
	processConfig.Partitions = int(cmd.Postgres.Partitions)
	processConfig.LookupConnections = valueOrZero(cmd.Postgres.LookupConnections)

	var idleTimeout time.Duration
	if cmd.Limits.IdleTimeout != nil {
		idleTimeout = *cmd.Limits.IdleTimeout
	}
	return app.ServerConfig{
		ProcessConfig:    processConfig,
		Listen:           cmd.TLS.plainAddress(cmd.Listen),
		TLS:              cmd.TLS.config(),
		BaseURL:          link.BaseURL(cmd.BaseURL),
		CodeLength:       valueOrZero(cmd.CodeLength),
		AdminKey:         cmd.AdminKey,
		SignOn:           cmd.SignOn.config(),
		ReplicaURL:       string(cmd.Postgres.Replica),
		Redis:            cmd.Redis.config(),
		Consume:          cmd.Consume,
		AllowAnonymous:   cmd.Limits.Anonymous,
		UserRate:         cmd.Limits.RateLimit,
		AnonymousRate:    cmd.Limits.AnonymousRateLimit,
		MakerRetention:   time.Duration(cmd.Limits.MakerRetention),
		NotFoundRate:     cmd.Limits.NotFoundLimit,
		NodeNotFoundRate: cmd.Limits.NodeNotFoundLimit,
		MaxConnections:   cmd.Limits.MaxConnections,
		TrustedProxies:   cmd.Limits.TrustedProxies,
		WebhookAllow:     cmd.Limits.WebhookAllow,
		AllowSchemes:     cmd.Limits.AllowSchemes,
		IdleTimeout:      idleTimeout,
		GeoIPFile:        cmd.Countries.GeoIPFile,
		CountryHeader:    cmd.Countries.Header,
		CacheBytes:       uint64(cmd.Operation.CacheSize),
		SpoolBytes:       int64(cmd.Operation.SpoolSize),
		MaxStaleness:     cmd.Operation.MaxStaleness,
		ShutdownDelay:    cmd.Operation.ShutdownDelay,
		ShowSecrets:      !cmd.Log.isJSON() && isPrivateTerminal(c.stdout),
	}, nil
}
