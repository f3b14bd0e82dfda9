package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"atajo/internal/app"
	"atajo/internal/core/link"
)

const defaultDataFolder = "./atajo-data"

type dataFlag struct {
	Data string `placeholder:"DIR" help:"This node's folder: the SQLite database and the click spool. ./atajo-data unless set."`
}

func (f dataFlag) folder() string { return cmp.Or(f.Data, defaultDataFolder) }

// storageFlags find an installation.
type storageFlags struct {
	dataFlag
	Database postgresURL `placeholder:"URL" help:"A postgres:// URL; SQLite in --data unless set."`
}

// storage is for a command that needs no folder beside PostgreSQL, so that the
// default one, which may belong to anything, has no say.
func (f storageFlags) storage() app.Storage {
	if f.Database != "" {
		return app.Storage{Data: f.Data, Database: string(f.Database)}
	}
	return app.Storage{Data: f.folder()}
}

// processFlags belong to the commands that keep running.
type processFlags struct {
	storageFlags
	kafkaFlags
	StatsRetention retention `group:"Statistics" default:"forever" help:"How long to keep statistics, such as 400d. The totals of links stay."`
	OpsListen      address   `group:"Operation" placeholder:"HOST:PORT" help:"A private port for /metrics and /debug/pprof."`
	LogFormat      string    `group:"Operation" enum:"text,json" default:"text" help:"text or json."`
	LogLevel       string    `group:"Operation" enum:"debug,info,warn,error" default:"info" help:"debug, info, warn or error."`
}

func (f processFlags) process(c console) (app.Process, error) {
	kafka, err := f.kafka()
	return app.Process{
		Storage:   app.Storage{Data: f.folder(), Database: string(f.Database)},
		Kafka:     kafka,
		Retention: time.Duration(f.StatsRetention),
		OpsListen: string(f.OpsListen),
		Log:       f.logger(c),
	}, err
}

func (f processFlags) logsJSON() bool { return f.LogFormat == "json" }

func (f processFlags) logger(c console) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.LogLevel)) // the parser has checked it
	options := &slog.HandlerOptions{Level: level}
	if f.logsJSON() {
		return slog.New(slog.NewJSONHandler(c.log, options))
	}
	return slog.New(slog.NewTextHandler(c.log, options))
}

// address is a host and port to listen on. Empty, it is not set.
type address string

func (a *address) UnmarshalText(text []byte) error {
	_, port, err := net.SplitHostPort(string(text))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil && len(text) > 0 {
		return fmt.Errorf("%q is not an address; write it as 127.0.0.1:8080, or :8080 for all interfaces", text)
	}
	*a = address(text)
	return nil
}

// baseURL is not set if it is empty.
type baseURL link.BaseURL

func (b *baseURL) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	return (*link.BaseURL)(b).UnmarshalText(text)
}

// byteSize is a size with a unit.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < 64<<10 || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size of 64KiB or more; write it as 128MiB or 2GB", text)
	}
	*s = byteSize(size)
	return nil
}

// retention is 0 for ever.
type retention time.Duration

func (r *retention) UnmarshalText(text []byte) error {
	if string(text) == "forever" {
		*r = 0
		return nil
	}
	d, ok := parseSpan(string(text))
	if !ok || d < 24*time.Hour {
		return fmt.Errorf("%q is not a time of a day or more; write it as 400d, or forever", text)
	}
	*r = retention(d)
	return nil
}

// parseSpan reads a positive duration, which may also be whole days or weeks: 7d, 2w.
func parseSpan(text string) (time.Duration, bool) {
	for suffix, hours := range map[string]uint64{"d": 24, "w": 7 * 24} {
		if count, ok := strings.CutSuffix(text, suffix); ok {
			n, _ := strconv.ParseUint(count, 10, 32)
			text = strconv.FormatUint(n*hours, 10) + "h"
			break
		}
	}
	d, err := time.ParseDuration(text)
	return d, err == nil && d > 0
}
