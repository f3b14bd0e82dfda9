//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/redis/go-redis/v9"
)

// RedisOptions configures a Redis server. The zero value means no password and no TLS.
type RedisOptions struct {
	Password string
	// TLS adds a TLS port, and makes the server's URL point to it.
	TLS bool
	// Args are further arguments to redis-server, such as "--maxmemory", "8mb".
	Args []string
}

// A RedisServer is one Redis process. It never saves on its own, so after a
// restart it holds the data of the last Save, or nothing.
type RedisServer struct {
	*Server
	// URL includes the password.
	URL string
	// CAFile is the PEM certificate that clients must trust. It is empty without TLS.
	CAFile string

	password string
}

// StartRedis starts a standalone server.
func StartRedis(ctx context.Context, options RedisOptions) (*RedisServer, error) {
	r, err := newRedis("redis", 2)
	if err != nil {
		return nil, err
	}
	u := url.URL{Scheme: "redis", Host: r.Addr}
	if options.Password != "" {
		r.password = options.Password
		r.args = append(r.args, "--requirepass", options.Password)
		u.User = url.UserPassword("", options.Password)
	}
	if options.TLS {
		port := r.ports[1]
		keyFile := filepath.Join(r.dir, "key.pem")
		r.CAFile = filepath.Join(r.dir, "certificate.pem")
		if err := WriteCertificate(r.CAFile, keyFile); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.args = append(r.args, "--tls-port", port.number(), "--tls-auth-clients", "no",
			"--tls-cert-file", r.CAFile, "--tls-key-file", keyFile)
		u.Scheme = "rediss"
		u.Host = port.Addr()
	}
	r.URL = u.String()
	r.args = append(r.args, options.Args...)
	if err := r.startOrClose(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// newRedis returns a server that has not started.
func newRedis(kind string, ports int) (*RedisServer, error) {
	s, err := newServer(kind, ports)
	if err != nil {
		return nil, err
	}
	r := &RedisServer{Server: s, URL: "redis://" + s.Addr}
	s.ping = r.replyHas("PONG", "PING")
	return r, nil
}

// Save writes the dump that every later Start loads.
func (r *RedisServer) Save(ctx context.Context) error {
	_, err := r.Do(ctx, "SAVE")
	return err
}

// Do sends one command to this server on a new connection. It does not retry or
// follow cluster redirects.
func (r *RedisServer) Do(ctx context.Context, command ...any) (any, error) {
	// The connection is dialed here because go-redis would retry a refused dial and log it.
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.Addr)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	client := redis.NewClient(&redis.Options{
		Dialer:                func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		Password:              r.password,
		Protocol:              2,
		MaxRetries:            -1,
		ContextTimeoutEnabled: true,
	})
	defer client.Close()
	return client.Do(ctx, command...).Result()
}

// replyHas returns a check that sends a command, and fails unless the reply, as
// formatted by fmt.Sprint, contains text.
func (r *RedisServer) replyHas(text string, command ...any) func(context.Context) error {
	return func(ctx context.Context) error {
		reply, err := r.Do(ctx, command...)
		if err != nil {
			return err
		}
		if !strings.Contains(fmt.Sprint(reply), text) {
			return fmt.Errorf("the reply of %s to %v lacks %q: %v", r, command, text, reply)
		}
		return nil
	}
}
