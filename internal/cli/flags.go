package cli

import (
	"cmp"
	"io"
	"log/slog"
	"time"

	"atajo/internal/app"
	"atajo/internal/lib/logutil"
	"atajo/internal/storage/clickhouse"
)

// defaultDataDir is not the flag's default tag, because some commands must know whether --data was given.
const defaultDataDir = "./atajo-data"

type dataFlag struct {
	DataDir string `name:"data" placeholder:"DIR" helpkey:"--data"`
}

// dataDir returns the data folder that was given, or else the default one.
func (f dataFlag) dataDir() string { return cmp.Or(f.DataDir, defaultDataDir) }

// storageFlags say where an installation is kept.
type storageFlags struct {
	dataFlag
	Database postgresURL `secret:"" placeholder:"URL" help:"A postgres:// URL; SQLite in --data unless set."`
}

// storage returns the storage for a short-lived command. On PostgreSQL such a command needs no data folder, so it
// ignores the default folder, which may belong to an unrelated installation.
func (f storageFlags) storage() app.Storage {
	if f.Database != "" {
		return app.Storage{DataDir: f.DataDir, PostgresURL: string(f.Database)}
	}
	return app.Storage{DataDir: f.dataDir()}
}

// clickHouseFlag is for the commands that record or read single clicks.
type clickHouseFlag struct {
	URL clickhouse.URL `name:"clickhouse" secret:"" placeholder:"URL" helpkey:"--clickhouse"`
}

// processFlags are the flags that serve, worker and drain share.
type processFlags struct {
	storageFlags
	DatabaseConnections *int `group:"PostgreSQL" placeholder:"N" helpkey:"--database-connections"`

	Kafka          kafkaFlags     `embed:"" group:"Kafka"`
	StatsRetention retention      `group:"Statistics" default:"forever" helpkey:"--stats-retention"`
	ClickRetention offOrDuration  `group:"Statistics" default:"90d" helpkey:"--click-retention"`
	ClickLogSize   byteSize       `group:"Statistics" default:"10GiB" helpkey:"--click-log-size"`
	ClickHouse     clickHouseFlag `embed:"" group:"Statistics"`

	AuditRetention retention `group:"Operation" default:"365d" helpkey:"--audit-retention"`

	OpsListen listenAddress `group:"Operation" placeholder:"HOST:PORT" helpkey:"--ops-listen"`
	Log       logFlags      `embed:"" group:"Operation"`
}

// processConfig validates the flags and converts them for package app.
func (f processFlags) processConfig(c console) (app.ProcessConfig, error) {
	kafka, err := f.Kafka.config()
	if err != nil {
		return app.ProcessConfig{}, err
	}
	storage := app.Storage{
		DataDir:     f.dataDir(), // A server or a worker always needs a data folder, for its spool.
		PostgresURL: string(f.Database),
		Connections: valueOrZero(f.DatabaseConnections),
		ClickHouse:  f.ClickHouse.URL,
	}
	return app.ProcessConfig{
		Storage:        storage,
		Kafka:          kafka,
		StatsRetention: time.Duration(f.StatsRetention),
		ClickRetention: time.Duration(f.ClickRetention),
		AuditRetention: time.Duration(f.AuditRetention),
		ClickLogBytes:  int64(f.ClickLogSize),
		OpsListen:      string(f.OpsListen),
		Log:            f.Log.newLogger(c),
		Version:        version(),
	}, nil
}

// logFlushTimeout is how long a server or a worker waits for its queued log lines to be written, once it has started
// and before it exits.
const logFlushTimeout = 2 * time.Second

// queueStderr makes writes to the console's standard error return at once, so that a blocked log cannot stall a server
// or a worker. The caller must flush the result.
func (c *console) queueStderr() *logutil.AsyncWriter {
	queue := logutil.NewAsyncWriter(c.stderr)
	c.stderr = queue
	return queue
}

type logFlags struct {
	Format string `name:"log-format" enum:"text,json" default:"text" help:"text or json."`
	Level  string `name:"log-level" enum:"debug,info,warn,error" default:"info" help:"debug, info, warn or error."`
}

func (f logFlags) isJSON() bool { return f.Format == "json" }

func (f logFlags) newLogger(c console) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.Level)) // The parser accepts only valid levels.
	return f.newLoggerTo(c.stderr, level)
}

func (f logFlags) newLoggerTo(out io.Writer, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if f.isJSON() {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
