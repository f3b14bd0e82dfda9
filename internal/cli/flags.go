package cli

import (
	"fmt"
	"log/slog"
	"math"
	"net"
	"strconv"

	"github.com/dustin/go-humanize"

	"atajo/internal/app"
	"atajo/internal/link"
)

type dataFlag struct {
	Data string `default:"./atajo-data" help:"This node's folder: the SQLite database and the click spool."`
}

// storageFlags find an installation.
type storageFlags struct {
	dataFlag
	Database postgresURL `placeholder:"URL" help:"A postgres:// URL; SQLite in --data unless set."`
}

func (f storageFlags) storage() app.Storage {
	return app.Storage{Data: f.Data, Database: string(f.Database)}
}

// processFlags belong to the commands that keep running.
type processFlags struct {
	storageFlags
	kafkaFlags
	OpsListen address `group:"Operation" placeholder:"HOST:PORT" help:"A private port for /metrics and /debug/pprof."`
	LogFormat string  `group:"Operation" enum:"text,json" default:"text" help:"text or json."`
	LogLevel  string  `group:"Operation" enum:"debug,info,warn,error" default:"info" help:"debug, info, warn or error."`
}

func (f processFlags) process(c console) (app.Process, error) {
	kafka, err := f.kafka()
	return app.Process{Storage: f.storage(), Kafka: kafka, OpsListen: string(f.OpsListen), Log: f.logger(c)}, err
}

func (f processFlags) logger(c console) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.LogLevel)) // the parser has checked it
	options := &slog.HandlerOptions{Level: level}
	if f.LogFormat == "json" {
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
