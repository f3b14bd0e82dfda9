package app

import (
	"context"
	"fmt"
	"net"
	"time"

	"atajo/internal/geoip"
	"atajo/internal/link"
	"atajo/internal/manage"
	"atajo/internal/redirect"
	"atajo/internal/redis"
	"atajo/internal/resolve"
	"atajo/internal/store"
	"atajo/internal/track"
)

// Started describes a server that has begun to serve.
type Started struct {
	Address      net.Addr
	OpsAddress   net.Addr // nil for none
	BaseURL      link.BaseURL
	PasswordLink string // set until an admin has a password
	AdminKey     string // set only by the start that made it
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

// Serve runs a server until ctx ends, and calls announce once it is ready. To
// stop, it goes unready, drains requests, seals and ships the last clicks, and
// closes the database.
func Serve(ctx context.Context, config Config, announce func(Started)) error {
	claim, err := config.claim()
	if err != nil {
		return err
	}
	defer claim.Close()

	listener, err := listen("--listen", config.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if config.BaseURL == (link.BaseURL{}) {
		local := link.Target{Host: "localhost", Port: listener.Addr().(*net.TCPAddr).Port}
		config.BaseURL = link.BaseURL{Scheme: "http", Domain: local.Domain()}
	}
	return config.run(ctx, store.MayCreate, func(p *process) error {
		return p.serve(ctx, config, listener, announce)
	})
}

// serve starts each part after those that it needs.
func (p *process) serve(ctx context.Context, c Config, listener net.Listener, announce func(Started)) error {
	resolving := resolve.Config{Store: p.db, CacheBytes: c.CacheBytes, MaxStaleness: c.MaxStaleness, Log: p.Log, Metrics: p.metrics}
	managing := manage.Config{
		Store: p.db, BaseURL: c.BaseURL, CodeLength: c.CodeLength,
		Anonymous: c.Anonymous, UserRate: c.UserRate, AnonymousRate: c.AnonymousRate,
	}
	if c.Replica != "" {
		replica, err := store.OpenReplica(store.Postgres{URL: c.Replica, LookupConnections: c.LookupConnections})
		if err != nil {
			return fmt.Errorf("--replica: %w", err)
		}
		p.parts.atStop(replica.Close)
		resolving.Replica = replica
	}
	if c.Redis.URL != "" {
		shared, err := redis.Open(ctx, redis.Config{
			URL: c.Redis.URL, RootCAs: c.Redis.RootCAs, Patience: c.Redis.Patience,
			Installation: p.db.Installation().ID, Log: p.Log, Metrics: p.metrics,
		})
		if err != nil {
			return fmt.Errorf("--redis: %w", err)
		}
		p.parts.start(shared.Run)
		resolving.Shared, managing.Buckets = shared, shared
	}

	var countries track.Locator
	if c.GeoIP != "" {
		file, err := geoip.Open(c.GeoIP, p.Log)
		if err != nil {
			return fmt.Errorf("--geoip: %w", err)
		}
		p.parts.start(file.Run)
		countries = file
	}

	tracker, err := p.startTracker(c.SpoolBytes, c.Consume, countries)
	if err != nil {
		return err
	}
	if managing.Resolver, err = resolve.New(ctx, resolving); err != nil {
		return err
	}
	p.parts.start(managing.Resolver.Run)
	manager, err := manage.New(ctx, managing)
	if err != nil {
		return err
	}
	if err := p.db.SaveSite(ctx, store.Site{BaseURL: c.BaseURL.String(), CodeLength: c.CodeLength}); err != nil {
		return err
	}
	// Last of all that can fail, or a key could be made and never shown.
	adminKey, err := manager.SetUpAdmin(ctx, c.AdminKey)
	if err != nil {
		return err
	}
	passwordLink, err := manager.FirstPasswordLink(ctx)
	if err != nil {
		p.Log.Warn(`could not make a link for the admin's password; run "atajo users reset-password"`, "error", err)
	}

	product := p.newProduct(c, manager)
	server := redirect.NewServer(redirect.Config{
		Resolver: managing.Resolver, Manager: manager, Countries: countries, Tracker: tracker, Product: product, PublicHome: c.Anonymous,
		Proxies: c.Proxies, CountryHeader: c.CountryHeader, NotFoundRate: c.NotFoundRate, MaxConnections: c.MaxConnections,
		Log: p.Log, Metrics: p.metrics,
	})
	p.parts.start(func(ctx context.Context) error { return server.Run(ctx, listener) })
	announce(Started{Address: listener.Addr(), OpsAddress: p.opsAddress, BaseURL: c.BaseURL, AdminKey: adminKey, PasswordLink: passwordLink})

	p.parts.wait()
	p.Log.Info("stopping")
	product.stopping.Store(true)
	time.Sleep(c.ShutdownDelay)
	return nil
}
