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

// RedisOptions are the choices for a Redis server. The zero value is a plain one.
type RedisOptions struct {
	Password string
	// TLS adds a port for TLS, and makes the server's URL name that one.
	TLS bool
	// Args are further arguments to redis-server, such as "--maxmemory", "8mb".
	Args []string
}

// A RedisServer is one Redis process. It saves only when told to, so it starts
// again with what it held at the last Save, or else empty.
type RedisServer struct {
	*Server
	// URL includes the password.
	URL string
	// CAFile is, with TLS, the PEM certificate that clients must trust.
	CAFile string

	password string
}

// StartRedis starts a server that stands alone.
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
		port, keyFile := r.ports[1], filepath.Join(r.dir, "key.pem")
		r.CAFile = filepath.Join(r.dir, "certificate.pem")
		if err := WriteCertificate(r.CAFile, keyFile); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		r.args = append(r.args, "--tls-port", port.number(), "--tls-auth-clients", "no",
			"--tls-cert-file", r.CAFile, "--tls-key-file", keyFile)
		u.Scheme, u.Host = "rediss", port.Addr()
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

// Do sends one command to this very server, on a connection of its own.
func (r *RedisServer) Do(ctx context.Context, command ...any) (any, error) {
	// go-redis would repeat a refused dial, and log it.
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

// replyHas returns a check that a command's reply, as fmt prints it, has a text.
func (r *RedisServer) replyHas(text string, command ...any) func(context.Context) error {
	return func(ctx context.Context) error {
		reply, err := r.Do(ctx, command...)
		if err == nil && !strings.Contains(fmt.Sprint(reply), text) {
			return fmt.Errorf("the reply of %s to %v lacks %q: %v", r, command, text, reply)
		}
		return err
	}
}
