package redis

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"strings"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// poolSize is enough because look-ups and fills share pipelines.
const poolSize = 16

// connect returns a client for the kind of Redis that the URL's options name:
// master_name for Sentinel, cluster=true for a cluster, and else one server.
// It never retries a command, since the database is the second try.
func connect(rawURL string, roots *x509.CertPool) (goredis.UniversalClient, error) {
	logging.Disable() // it would write past our logger, at every failed dial

	u, err := url.Parse(rawURL)
	if err != nil || (u.Scheme != "redis" && u.Scheme != "rediss") { // the URL may hold a password
		return nil, errors.New("not a Redis URL; write it as redis://:PASSWORD@HOST:6379, or rediss:// for TLS")
	}
	if cutsPassword(u) {
		return nil, errors.New("the URL has an @ after its host; in a password, write / ? # as %2F %3F %23")
	}
	query := u.Query()
	cluster := query.Get("cluster") == "true"
	query.Del("cluster")
	u.RawQuery = query.Encode()

	secure := func(config *tls.Config) {
		if config != nil {
			config.RootCAs = roots
			if cluster || query.Has("master_name") {
				config.ServerName = "" // each server has its own
			}
		}
	}
	switch {
	case query.Has("master_name"):
		o, err := goredis.ParseFailoverURL(u.String())
		if err != nil {
			return nil, optionError(err)
		}
		secure(o.TLSConfig)
		o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = true, -1, 1, poolSize
		return goredis.NewFailoverClient(o), nil
	case cluster:
		o, err := goredis.ParseClusterURL(u.String())
		if err != nil {
			return nil, optionError(err)
		}
		secure(o.TLSConfig)
		o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = true, -1, 1, poolSize
		return goredis.NewClusterClient(o), nil
	default:
		o, err := goredis.ParseURL(u.String())
		if err != nil {
			return nil, optionError(err)
		}
		secure(o.TLSConfig)
		o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries, o.PoolSize = true, -1, 1, poolSize
		return goredis.NewClient(o), nil
	}
}

// cutsPassword reports whether a / ? or # ended the host within a password,
// whose rest would then show in errors as a path or an option.
func cutsPassword(u *url.URL) bool {
	for option := range strings.SplitSeq(u.RawQuery, "&") {
		if name, _, _ := strings.Cut(option, "="); name != "password" && name != "username" && strings.Contains(option, "@") {
			return true
		}
	}
	return strings.Contains(u.Path+u.Fragment, "@")
}

func optionError(err error) error {
	return errors.New(strings.TrimPrefix(err.Error(), "redis: "))
}
