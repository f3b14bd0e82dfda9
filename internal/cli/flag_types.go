package cli

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
)

// The types in this file are the values of flags. Kong calls their UnmarshalText or Validate method, and puts the
// flag's name in front of any error.

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// listenAddress is a host and a numeric port to listen on, or empty if it is not set.
type listenAddress string

func (a *listenAddress) UnmarshalText(text []byte) error {
	if len(text) > 0 && !isHostAndPort(string(text)) {
		return fmt.Errorf("%q is not an address; write it as 127.0.0.1:8080, or :8080 for all interfaces", text)
	}
	*a = listenAddress(text)
	return nil
}

func isHostAndPort(address string) bool {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return false
	}
	_, err = strconv.ParseUint(port, 10, 16)
	return err == nil
}

// optionalBaseURL is a link.BaseURL that also accepts the empty string, which leaves it zero.
type optionalBaseURL link.BaseURL

func (b *optionalBaseURL) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	return (*link.BaseURL)(b).UnmarshalText(text)
}

// postgresURL is a PostgreSQL connection URL, or empty if it is not set. Only its scheme is checked here.
type postgresURL string

func (u *postgresURL) UnmarshalText(text []byte) error {
	scheme, _, _ := strings.Cut(string(text), "://")
	if len(text) > 0 && scheme != "postgres" && scheme != "postgresql" {
		// The message leaves the text out, because it may hold a password.
		return errors.New("not a PostgreSQL URL; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	*u = postgresURL(text)
	return nil
}

// partitionCount is the number of hash partitions of the links table, or 0 for a table without partitions.
type partitionCount int

func (p partitionCount) Validate() error {
	const maxPartitions = 1024
	if p < 0 || p > maxPartitions {
		return fmt.Errorf("must be from 0 to %d", maxPartitions)
	}
	return nil
}

// checkDatabase returns an error if partitions are asked for without a PostgreSQL database.
func (p partitionCount) checkDatabase(database postgresURL) error {
	if p != 0 && database == "" {
		return errors.New("--partitions: needs --database, since only PostgreSQL has partitions")
	}
	return nil
}

// caFile holds the certificate authorities from the PEM file that a flag names. If the flag is not set, pool is nil,
// which makes TLS use the system's authorities.
type caFile struct{ pool *x509.CertPool }

func (f *caFile) UnmarshalText(path []byte) error {
	if len(path) == 0 {
		return nil
	}
	pem, err := os.ReadFile(string(path))
	if err != nil {
		return err
	}
	f.pool = x509.NewCertPool()
	if !f.pool.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", path)
	}
	return nil
}

// certFile holds a client certificate and its key, from the one PEM file that a flag names. If the flag is not set,
// certificates is nil.
type certFile struct{ certificates []tls.Certificate }

func (f *certFile) UnmarshalText(path []byte) error {
	if len(path) == 0 {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(string(path), string(path))
	if err != nil {
		return fmt.Errorf("%w; give one PEM file with both the certificate and its key", err)
	}
	f.certificates = []tls.Certificate{certificate}
	return nil
}

// byteSize is a number of bytes, written with a unit, such as 128MiB.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	const minSize = 64 * humanize.KiByte
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size < minSize || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size of 64KiB or more; write it as 128MiB or 2GB", text)
	}
	*s = byteSize(size)
	return nil
}

// retention is how long statistics or the audit log are kept. It is at least a day, or 0 for "forever".
type retention time.Duration

func (r *retention) UnmarshalText(text []byte) error {
	if string(text) == "forever" {
		*r = 0
		return nil
	}
	duration, ok := parseDuration(string(text))
	if !ok || duration < day {
		return fmt.Errorf("%q is not a time of a day or more; write it as 400d, or forever", text)
	}
	*r = retention(duration)
	return nil
}

// offOrDuration is how long single clicks or makers are kept. It is at least a second, or 0 for "off".
type offOrDuration time.Duration

func (r *offOrDuration) UnmarshalText(text []byte) error {
	if string(text) == "off" {
		*r = 0
		return nil
	}
	duration, ok := parseDuration(string(text))
	if !ok || duration < time.Second {
		return fmt.Errorf("%q is not a length of time; write it as 90d or 12h, or off", text)
	}
	*r = offOrDuration(duration)
	return nil
}

// parseDuration parses a positive duration. It accepts what time.ParseDuration does, and also a whole number of days or
// weeks, such as 7d or 2w.
func parseDuration(text string) (time.Duration, bool) {
	if count, ok := strings.CutSuffix(text, "d"); ok {
		return parseMultiple(count, day)
	}
	if count, ok := strings.CutSuffix(text, "w"); ok {
		return parseMultiple(count, week)
	}
	duration, err := time.ParseDuration(text)
	return duration, err == nil && duration > 0
}

// parseMultiple returns count times unit, if count is a positive whole number and the result does not overflow.
func parseMultiple(count string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseUint(count, 10, 32)
	if err != nil || n == 0 || time.Duration(n) > math.MaxInt64/unit {
		return 0, false
	}
	return time.Duration(n) * unit, true
}

// linkTime is the time at which a link starts or expires. It is written as a duration from now, or as a date or a time,
// which is local unless it has an offset. "never" and the empty string give the zero time.
type linkTime time.Time

func (t *linkTime) UnmarshalText(text []byte) error {
	value := string(text)
	if value == "" || value == "never" {
		*t = linkTime{}
		return nil
	}
	if duration, ok := parseDuration(value); ok {
		*t = linkTime(time.Now().Add(duration))
		return nil
	}
	value = strings.Replace(value, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		parsed, err := time.ParseInLocation(layout, value, time.Local)
		if err == nil && link.TimeInRange(parsed) {
			*t = linkTime(parsed)
			return nil
		}
	}
	return fmt.Errorf("%q is not a time; write it as 7d, 12h, 2027-03-01, 2027-03-01T12:00:00Z or never", text)
}

// clickLimit is the number of visits that a link allows. "none" and the empty string give 0, which means no limit.
type clickLimit int64

func (l *clickLimit) UnmarshalText(text []byte) error {
	if len(text) == 0 || string(text) == "none" {
		*l = 0
		return nil
	}
	var limit int64
	if err := json.Unmarshal(text, &limit); err != nil || limit < 1 {
		return fmt.Errorf("%q is not a limit; write a whole number of 1 or more, or none", text)
	}
	*l = clickLimit(limit)
	return nil
}

// jsonList is a list that is written as a JSON array, and decoded as the API does. The empty string is an empty list.
type jsonList[T any] struct{ items []T }

func (l *jsonList[T]) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	if err := httpx.Decode(text, &l.items); err != nil {
		return fmt.Errorf("not a JSON list as the API takes it: %w", err)
	}
	return nil
}

// itemsOrNil returns a pointer to the items, or nil if l is nil because its flag was not given.
func (l *jsonList[T]) itemsOrNil() *[]T {
	if l == nil {
		return nil
	}
	return &l.items
}
