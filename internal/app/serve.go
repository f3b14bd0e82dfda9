package app

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/http/redirect"
	"atajo/internal/http/server"
	"atajo/internal/resolve"
	"atajo/internal/service"
	"atajo/internal/storage/geoip"
	"atajo/internal/storage/redis"
	"atajo/internal/storage/sqldb"
)

// Started describes a server that has begun to serve.
type Started struct {
	Address    net.Addr
	OpsAddress net.Addr // nil for none
	BaseURL    link.BaseURL
	// Secrets is set only with Config.ShowSecrets. Otherwise SecretsFile names
	// the file that holds them, if there are any.
	Secrets     Secrets
	SecretsFile string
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
	claim, err := config.folder().claim()
	if err != nil {
		return err
	}
	defer claim.Close()

	listener, err := listen("--listen", config.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	return config.run(ctx, sqldb.MayCreate, func(p *process) error {
		site, err := config.completeSite(ctx, p.db, listener.Addr().(*net.TCPAddr).Port)
		if err != nil {
			return err
		}
		return p.serve(ctx, config, site, listener, announce)
	})
}

// completeSite fills the base URL and the code length that c leaves unset with
// those of the last start. It returns what to save for the next.
func (c *Config) completeSite(ctx context.Context, db *sqldb.DB, port int) (sqldb.Site, error) {
	saved, err := db.Settings.Site(ctx)
	if err != nil {
		return saved, err
	}
	c.CodeLength = cmp.Or(c.CodeLength, saved.CodeLength)
	given := c.BaseURL != link.BaseURL{}
	if !given && saved.BaseURLGiven {
		c.BaseURL, err = savedBaseURL(saved)
	} else if !given {
		local := link.Target{Host: "localhost", Port: port}
		c.BaseURL = link.BaseURL{Scheme: "http", Domain: local.Domain()}
	}
	return sqldb.Site{
		BaseURL:      c.BaseURL.String(),
		BaseURLGiven: given || saved.BaseURLGiven,
		CodeLength:   c.CodeLength,
		NoCountries:  c.GeoIP == "" && c.CountryHeader == "",
	}, err
}

// serve starts each part after those that it needs.
func (p *process) serve(ctx context.Context, c Config, site sqldb.Site, listener net.Listener, announce func(Started)) error {
	resolving := resolve.Config{Store: p.db, CacheBytes: c.CacheBytes, MaxStaleness: c.MaxStaleness, Log: p.Log, Metrics: p.metrics}
	serviceConfig := service.Config{
		DB: p.db, BaseURL: c.BaseURL, CodeLength: c.CodeLength, NoCountries: site.NoCountries,
		AllowAnonymous: c.Anonymous, UserRate: c.UserRate, AnonymousRate: c.AnonymousRate,
	}
	if c.Replica != "" {
		replica, err := sqldb.OpenReplica(sqldb.Postgres{URL: c.Replica, LookupConnections: c.LookupConnections})
		if err != nil {
			return fmt.Errorf("--replica: %w", err)
		}
		p.parts.atStop(replica.Close)
		resolving.Replica = replica
	}
	if c.Redis.URL != "" {
		shared, err := redis.Open(ctx, redis.Config{
			URL: c.Redis.URL, RootCAs: c.Redis.RootCAs, Timeout: c.Redis.Patience,
			Instance: p.instance, Log: p.Log, Metrics: p.metrics,
		})
		if err != nil {
			return fmt.Errorf("--redis: %w", err)
		}
		p.parts.start(shared.Run)
		resolving.Shared, serviceConfig.SharedBuckets = shared, shared
	}

	var countries ingest.Locator
	if c.GeoIP != "" {
		file, err := geoip.Open(c.GeoIP, p.Log)
		if err != nil {
			return fmt.Errorf("--geoip: %w", err)
		}
		p.parts.start(file.Run)
		countries = file
	}

	tracker, err := p.startTracker(ctx, c.SpoolBytes, c.Consume, countries)
	if err != nil {
		return err
	}
	if serviceConfig.Resolver, err = resolve.New(ctx, resolving); err != nil {
		return err
	}
	p.parts.start(serviceConfig.Resolver.Run)
	services, err := service.New(ctx, serviceConfig)
	if err != nil {
		return err
	}
	if err := p.db.Settings.SaveSite(ctx, site); err != nil {
		return err
	}
	// Last of all that can fail, or a key could be made and never shown.
	started := Started{Address: listener.Addr(), OpsAddress: p.opsAddress, BaseURL: c.BaseURL}
	if err := p.setUpAdmin(ctx, c, services, &started); err != nil {
		return err
	}

	product := p.newProduct(c, services)
	redirects := redirect.NewHandler(redirect.Config{
		Resolver: serviceConfig.Resolver, Links: services.Links, Countries: countries, Tracker: tracker,
		DefaultHost: c.BaseURL.Host(), PublicHome: c.Anonymous,
		Proxies: c.Proxies, CountryHeader: c.CountryHeader, NotFoundRate: c.NotFoundRate,
		Metrics: p.metrics,
	})
	public := server.New(server.Config{Redirects: redirects, App: product, MaxConnections: c.MaxConnections, Log: p.Log})
	p.parts.start(func(ctx context.Context) error { return public.Run(ctx, listener) })
	announce(started)

	p.parts.wait()
	p.Log.Info("stopping")
	product.stopping.Store(true)
	time.Sleep(c.ShutdownDelay)
	return nil
}
