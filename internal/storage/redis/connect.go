package redis

import (
	"crypto/tls"
	"errors"
	"net/url"
	"strings"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// These settings apply to every kind of Redis.
const (
	// poolSize can be small because reads and writes share pipelines.
	poolSize = 16
	// noRetries is go-redis's value for never repeating a command. After a failure
	// it is better to ask the database.
	noRetries = -1
	// dialAttempts is 1 for the same reason.
	dialAttempts = 1
)

// newRedisClient returns a client for the kind of Redis that the URL's query names:
// Sentinel for master_name=NAME, a cluster for cluster=true, and otherwise a single
// server. The URL may contain a password, so no error quotes it.
func newRedisClient(config Config) (goredis.UniversalClient, error) {
	// go-redis would log every failed dial, and not through the node's logger.
	logging.Disable()

	u, err := url.Parse(config.URL)
	if err != nil || (u.Scheme != "redis" && u.Scheme != "rediss") {
		return nil, errors.New("not a Redis URL; write it as redis://:PASSWORD@HOST:6379, or rediss:// for TLS")
	}
	if hasUnescapedPassword(u) {
		return nil, errors.New("the URL has an @ after its host; in a password, write / ? # as %2F %3F %23")
	}
	if u.Scheme != "rediss" && (config.RootCAs != nil || len(config.Certificates) > 0) {
		return nil, errors.New("--redis-ca and --redis-cert are for TLS; begin the URL with rediss://")
	}

	// go-redis does not know the option "cluster", and would reject it.
	query := u.Query()
	isCluster := query.Get("cluster") == "true"
	query.Del("cluster")
	u.RawQuery = query.Encode()

	switch {
	case query.Has("master_name"):
		return newSentinelClient(u.String(), config)
	case isCluster:
		return newClusterClient(u.String(), config)
	default:
		return newSingleServerClient(u.String(), config)
	}
}

func newSingleServerClient(rawURL string, config Config) (goredis.UniversalClient, error) {
	options, err := goredis.ParseURL(rawURL)
	if err != nil {
		return nil, trimErrorPrefix(err)
	}
	if options.TLSConfig != nil {
		config.applyTo(options.TLSConfig)
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries = noRetries
	options.DialerRetries = dialAttempts
	options.PoolSize = poolSize
	return goredis.NewClient(options), nil
}

func newSentinelClient(rawURL string, config Config) (goredis.UniversalClient, error) {
	options, err := goredis.ParseFailoverURL(rawURL)
	if err != nil {
		return nil, trimErrorPrefix(err)
	}
	if options.TLSConfig != nil {
		config.applyTo(options.TLSConfig)
		options.Dialer = newMultiServerDialer(options.TLSConfig, options.SentinelAddrs, options.DialTimeout)
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries = noRetries
	options.DialerRetries = dialAttempts
	options.PoolSize = poolSize
	return goredis.NewFailoverClient(options), nil
}

func newClusterClient(rawURL string, config Config) (goredis.UniversalClient, error) {
	options, err := goredis.ParseClusterURL(rawURL)
	if err != nil {
		return nil, trimErrorPrefix(err)
	}
	if options.TLSConfig != nil {
		config.applyTo(options.TLSConfig)
		options.Dialer = newMultiServerDialer(options.TLSConfig, options.Addrs, options.DialTimeout)
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries = noRetries
	options.DialerRetries = dialAttempts
	options.PoolSize = poolSize
	return goredis.NewClusterClient(options), nil
}

// applyTo adds the certificates to the TLS settings that the URL gave.
func (c Config) applyTo(settings *tls.Config) {
	settings.RootCAs = c.RootCAs
	settings.Certificates = c.Certificates
}

// hasUnescapedPassword reports whether the URL seems to have a password with an
// unescaped "/", "?" or "#". Such a character ends the host early, and the rest of
// the password would then appear in error messages as a path or an option. The sign
// of it is an "@" after the host, other than in the options for credentials.
func hasUnescapedPassword(u *url.URL) bool {
	for option := range strings.SplitSeq(u.RawQuery, "&") {
		name, _, _ := strings.Cut(option, "=")
		isCredential := name == "password" || name == "username"
		if !isCredential && strings.Contains(option, "@") {
			return true
		}
	}
	return strings.Contains(u.Path+u.Fragment, "@")
}

// trimErrorPrefix removes go-redis's "redis: " from an error, because the caller
// already names the flag --redis.
func trimErrorPrefix(err error) error {
	return errors.New(strings.TrimPrefix(err.Error(), "redis: "))
}
