package cli

import (
	"cmp"
	"log/slog"
	"time"

	"atajo/internal/app"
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

// processFlags are the flags that serve and worker share.
type processFlags struct {
	storageFlags
	Kafka          kafkaFlags `embed:"" group:"Kafka"`
	StatsRetention retention  `group:"Statistics" default:"forever" helpkey:"--stats-retention"`

	OpsListen listenAddress `group:"Operation" placeholder:"HOST:PORT" helpkey:"--ops-listen"`
	Log       logFlags      `embed:"" group:"Operation"`
}

// processConfig validates the flags and converts them for package app.
func (f processFlags) processConfig(c console) (app.ProcessConfig, error) {
	kafka, err := f.Kafka.config()
	if err != nil {
		return app.ProcessConfig{}, err
	}
	return app.ProcessConfig{
		// A server or a worker always needs a data folder, for its spool.
		Storage:        app.Storage{DataDir: f.dataDir(), PostgresURL: string(f.Database)},
		Kafka:          kafka,
		StatsRetention: time.Duration(f.StatsRetention),
		OpsListen:      string(f.OpsListen),
		Log:            f.Log.newLogger(c),
	}, nil
}

type logFlags struct {
	Format string `name:"log-format" enum:"text,json" default:"text" help:"text or json."`
	Level  string `name:"log-level" enum:"debug,info,warn,error" default:"info" help:"debug, info, warn or error."`
}

func (f logFlags) isJSON() bool { return f.Format == "json" }

func (f logFlags) newLogger(c console) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.Level)) // The parser accepts only valid levels.
	options := &slog.HandlerOptions{Level: level}
	if f.isJSON() {
		return slog.New(slog.NewJSONHandler(c.stderr, options))
	}
	return slog.New(slog.NewTextHandler(c.stderr, options))
}
