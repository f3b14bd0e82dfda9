package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/api"
	"atajo/internal/link"
	"atajo/internal/manage"
	"atajo/internal/redirect"
	"atajo/internal/resolve"
	"atajo/internal/spool"
	"atajo/internal/stats"
	"atajo/internal/store"
	"atajo/internal/track"
)

// Started describes a server that has begun to serve.
type Started struct {
	Address    net.Addr
	OpsAddress net.Addr // nil for none
	BaseURL    link.BaseURL
	AdminKey   string // set only by the start that made it
}

// Serve runs a server until ctx ends, and calls announce once it is ready. To
// stop, it goes unready, drains requests, seals and ships the last clicks, and
// closes the database.
func Serve(ctx context.Context, config Config, announce func(Started)) (err error) {
	claim, err := config.claim()
	if err != nil {
		return err
	}
	defer claim.Close()

	// Ports come before the database: a start that fails on one must not have
	// made the admin key, which it would never show.
	listener, err := listen("--listen", config.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if config.BaseURL == (link.BaseURL{}) {
		local := link.Target{Host: "localhost", Port: listener.Addr().(*net.TCPAddr).Port}
		config.BaseURL = link.BaseURL{Scheme: "http", Domain: local.Domain()}
	}
	metrics := newRegistry()
	parts := newParts(ctx)
	opsAddress, err := startOps(parts, config.OpsListen, metrics)
	if err != nil {
		return err
	}

	db, err := config.open(ctx, store.MayCreate)
	if err != nil {
		return errors.Join(err, parts.stop())
	}
	defer func() { err = errors.Join(err, parts.stop(), db.Close()) }()

	n := node{config: config, db: db, metrics: metrics, parts: parts}
	adminKey, err := n.start(ctx, listener)
	if err != nil {
		return err
	}
	announce(Started{Address: listener.Addr(), OpsAddress: opsAddress, BaseURL: config.BaseURL, AdminKey: adminKey})

	parts.wait()
	config.Log.Info("stopping")
	n.product.stopping.Store(true)
	time.Sleep(config.ShutdownDelay)
	return nil
}

// node is a server while it starts.
type node struct {
	config  Config
	db      *store.Store
	metrics prometheus.Registerer
	parts   *parts
	product *product
}

// start starts each part after those that it needs. It returns the admin key,
// if it made one.
func (n *node) start(ctx context.Context, listener net.Listener) (adminKey string, err error) {
	c := n.config
	if err := n.db.SaveSite(ctx, store.Site{BaseURL: c.BaseURL.String(), CodeLength: c.CodeLength}); err != nil {
		return "", err
	}
	tracker, err := n.startClicks()
	if err != nil {
		return "", err
	}
	resolver, err := resolve.New(ctx, resolve.Config{
		Store: n.db, CacheBytes: c.CacheBytes, MaxStaleness: c.MaxStaleness, Log: c.Log, Metrics: n.metrics,
	})
	if err != nil {
		return "", err
	}
	n.parts.start(resolver.Run)

	manager, err := manage.New(manage.Config{
		Store: n.db, BaseURL: c.BaseURL, CodeLength: c.CodeLength, Resolver: resolver,
		Anonymous: c.Anonymous, UserRate: c.UserRate, AnonymousRate: c.AnonymousRate,
	})
	if err != nil {
		return "", err
	}
	if adminKey, err = manager.SetUpAdmin(ctx, c.AdminKey); err != nil {
		return "", err
	}

	n.product = newProduct(api.New(api.Config{
		Manager: manager, Stats: stats.NewReader(n.db), Version: c.Version, Log: c.Log, Metrics: n.metrics,
	}))
	server := redirect.NewServer(redirect.Config{
		Resolver: resolver, Tracker: tracker, Product: n.product,
		Proxies: c.Proxies, NotFoundRate: c.NotFoundRate, Log: c.Log, Metrics: n.metrics,
	})
	n.parts.start(func(ctx context.Context) error { return server.Run(ctx, listener) })
	return adminKey, nil
}

func (n *node) startClicks() (*track.Tracker, error) {
	c := n.config
	clicks, err := spool.Open(filepath.Join(c.Data, spoolFolder), c.SpoolBytes)
	if err != nil {
		return nil, err
	}
	n.parts.start(track.NewFolder(n.db, c.Log).Run)
	tracker := track.New(track.Config{
		Installation: n.db.Installation().ID, Spool: clicks,
		Sink: track.NewRecorder(n.db, clicks, c.Log, n.metrics),
		Log:  c.Log, Metrics: n.metrics,
	})
	n.parts.start(tracker.Run)
	return tracker, nil
}

func listen(flag, address string) (net.Listener, error) {
	// The idle timeout finds dead peers, so TCP keep-alive would only cost
	// system calls on every new connection.
	listener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(context.Background(), "tcp", address)
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with %s", address, cause.Err, flag)
	}
	return listener, err
}

// LocalURL returns a URL that reaches the server from its own machine, even
// before the base URL leads there.
func (s Started) LocalURL() string {
	address := *s.Address.(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
