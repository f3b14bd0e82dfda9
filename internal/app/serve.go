package app

import (
	"context"
	"fmt"
	"net"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
	"atajo/internal/http/server"
	"atajo/internal/resolve"
	"atajo/internal/service"
	"atajo/internal/storage/geoip"
	"atajo/internal/storage/redis"
	"atajo/internal/storage/sqldb"
)

// ServerInfo describes a server that has started.
type ServerInfo struct {
	// Address is the address of the public port.
	Address net.Addr
	// TLSAddress is the address of the HTTPS port, or nil if there is none.
	TLSAddress net.Addr
	// OpsAddress is the address of the ops server, or nil if there is none.
	OpsAddress net.Addr
	BaseURL    link.BaseURL

	// Secrets is set only with ServerConfig.ShowSecrets.
	Secrets Secrets
	// SecretsFile is the path of a file with secrets that the operator still needs. It is empty if there are none,
	// and with ServerConfig.ShowSecrets.
	SecretsFile string
	// FirstAdminHint says how to become an admin by single sign-on, while no admin can sign in. It holds no secret.
	FirstAdminHint string
}

// LocalURL returns a URL that reaches the server from its own machine, even if the base URL does not lead to it yet.
func (s ServerInfo) LocalURL() string {
	address := *s.Address.(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// Serve runs a server until ctx ends or a component fails, and calls onReady once it accepts requests. It creates the
// installation if there is none.
//
// To shut down, the server fails its readiness check, lets running requests finish, delivers the last clicks, and
// closes the database. timeouts.go lists the timeout of each step.
func Serve(ctx context.Context, config ServerConfig, onReady func(ServerInfo)) error {
	lock, err := config.folder().lock()
	if err != nil {
		return err
	}
	defer lock.Close()

	ports, err := openPorts(config)
	if err != nil {
		return err
	}
	defer ports.close()

	return runProcess(ctx, config.ProcessConfig, sqldb.MayCreate, func(p *process) error {
		return p.serve(ctx, config, ports, onReady)
	})
}

// serve starts the components of a server, and returns when it is time to stop them.
func (p *process) serve(ctx context.Context, config ServerConfig, ports ports, onReady func(ServerInfo)) error {
	settings, err := config.applySavedSettings(ctx, p.db, ports.plain.Addr().(*net.TCPAddr).Port)
	if err != nil {
		return err
	}
	if err := config.TLS.CheckBaseURL(config.BaseURL); err != nil {
		return err
	}
	backend, err := p.startBackend(ctx, config, settings)
	if err != nil {
		return err
	}
	if err := p.db.Settings.SaveServer(ctx, settings); err != nil {
		return err
	}
	certificates, err := p.newCertificateManager(ctx, config.TLS, ports, backend.services)
	if err != nil {
		return err
	}

	// This must be the last step that can fail. Otherwise the admin key could be generated and never shown.
	info := ServerInfo{Address: ports.plain.Addr(), OpsAddress: p.opsAddress, BaseURL: config.BaseURL}
	if err := p.setUpAdmin(ctx, config, backend.services, &info); err != nil {
		return err
	}

	requests := reqlog.NewRecorder(reqlog.Config{Log: p.log, AccessLog: config.AccessLog, Metrics: p.metrics})
	p.lifecycle.start(requests.Run)
	handler := newAppHandler(config, backend.services)
	var hasCertificate func(host string) bool
	if certificates != nil {
		hasCertificate = certificates.HasCertificate
	}
	serverConfig := server.Config{
		Redirects:      p.newRedirectHandler(config, backend, hasCertificate),
		App:            handler,
		MaxConnections: config.MaxConnections,
		IdleTimeout:    config.IdleTimeout,
		Requests:       requests,
		Log:            p.log,
	}
	if certificates != nil {
		serverConfig.TLS = &server.TLSConfig{Listener: ports.tls, GetCertificate: certificates.GetCertificate}
		info.TLSAddress = ports.tls.Addr()
	}
	publicServer := server.New(serverConfig)
	p.lifecycle.start(func(ctx context.Context) error { return publicServer.Run(ctx, ports.plain) })
	if certificates != nil {
		// An order needs the ports, so orders begin after them and end before them.
		p.lifecycle.start(certificates.Run)
	}
	onReady(info)

	p.lifecycle.wait()
	p.log.Info("stopping")
	handler.stopping.Store(true)
	time.Sleep(config.ShutdownDelay)
	backend.services.Clicks.StopWaiting()
	backend.services.Links.StopBulk()
	return nil
}

// backend holds the components on which the HTTP handlers depend.
type backend struct {
	countries ingest.Locator // It is nil without a GeoIP file.
	tracker   *ingest.Tracker
	resolver  *resolve.Resolver
	services  *service.Services
}

// startBackend starts each component of the backend after those that it depends on.
func (p *process) startBackend(
	ctx context.Context, config ServerConfig, settings sqldb.ServerSettings,
) (backend, error) {
	resolverConfig := resolve.Config{
		Store:        p.db,
		CacheBytes:   config.CacheBytes,
		NotFoundRate: config.NodeNotFoundRate,
		MaxStaleness: config.MaxStaleness,
		Log:          p.log,
		Metrics:      p.metrics,
	}
	serviceConfig := service.Config{
		DB:             p.db,
		BaseURL:        config.BaseURL,
		CodeLength:     config.CodeLength,
		NoCountries:    settings.NoCountries,
		ClickLog:       eventlog.NewLog(p.db, eventlog.NewBackend(p.db, p.clickHouse), config.ClickRetention),
		SignIn:         settings.SignIn,
		WebhookAllow:   config.WebhookAllow,
		AllowSchemes:   config.AllowSchemes,
		ShowLink:       showLink,
		SignOnRules:    config.SignOn.Rules,
		AllowAnonymous: config.AllowAnonymous,
		UserRate:       config.UserRate,
		AnonymousRate:  config.AnonymousRate,
	}
	if config.AllowAnonymous && len(config.TrustedProxies) == 0 {
		p.log.Warn("--anonymous without --trusted-proxies: a client that connects from a private address, " +
			"as through Docker's port proxy, can choose its maker with X-Forwarded-For; " +
			"list your proxies in --trusted-proxies, or 127.0.0.1 if there is none")
	}
	if config.ReplicaURL != "" {
		replica, err := p.openReplica(config.ReplicaURL)
		if err != nil {
			return backend{}, err
		}
		resolverConfig.Replica = replica
	}
	if config.Redis.URL != "" {
		shared, err := p.startRedis(ctx, config.Redis)
		if err != nil {
			return backend{}, err
		}
		resolverConfig.Shared = shared
		serviceConfig.SharedBuckets = shared
	}

	countries, err := p.startGeoIP(config.GeoIPFile)
	if err != nil {
		return backend{}, err
	}
	tracker, err := p.startTracker(ctx, config, countries)
	if err != nil {
		return backend{}, err
	}
	resolver, err := resolve.New(ctx, resolverConfig)
	if err != nil {
		return backend{}, err
	}
	p.lifecycle.start(resolver.Run)
	p.lifecycle.start(resolver.RunIDReloads)

	serviceConfig.Resolver = resolver
	services, err := service.New(ctx, serviceConfig)
	if err != nil {
		return backend{}, err
	}
	p.lifecycle.start(func(ctx context.Context) error { return services.Keys.RecordUses(ctx, p.log) })
	p.lifecycle.start(func(ctx context.Context) error { return services.Misses.Run(ctx, p.log) })
	p.lifecycle.start(func(ctx context.Context) error { return services.Reports.Run(ctx, p.log, p.metrics) })
	p.lifecycle.start(func(ctx context.Context) error { return services.Links.RunDeletions(ctx, p.log) })
	p.lifecycle.start(func(ctx context.Context) error { return services.Links.RunSearchIndexer(ctx, p.log, p.metrics) })
	p.lifecycle.start(func(ctx context.Context) error { return services.Makers.Run(ctx, p.log) })
	p.lifecycle.start(func(ctx context.Context) error { return services.Reassignments.Run(ctx, p.log) })
	p.lifecycle.start(func(ctx context.Context) error { return services.Webhooks.Run(ctx, p.log, p.metrics) })
	return backend{countries: countries, tracker: tracker, resolver: resolver, services: services}, nil
}

func (p *process) openReplica(url string) (*sqldb.Replica, error) {
	replica, err := sqldb.OpenReplica(p.config.postgres(url))
	if err != nil {
		return nil, fmt.Errorf("--replica: %w", err)
	}
	p.lifecycle.onStop(replica.Close)
	p.dbMetrics.replica.Store(replica)
	return replica, nil
}

func (p *process) startRedis(ctx context.Context, settings Redis) (*redis.Client, error) {
	config := settings.connectionConfig()
	config.Instance = p.instanceID
	config.Log = p.log
	config.Metrics = p.metrics
	client, err := redis.Open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("--redis: %w", err)
	}
	p.lifecycle.start(client.Run)
	return client, nil
}

// startGeoIP opens a GeoIP file and watches for its replacement. It returns nil if path is empty.
func (p *process) startGeoIP(path string) (ingest.Locator, error) {
	if path == "" {
		return nil, nil
	}
	file, err := geoip.Open(path, p.log)
	if err != nil {
		return nil, fmt.Errorf("--geoip: %w", err)
	}
	p.lifecycle.start(file.Run)
	return file, nil
}

func (p *process) newRedirectHandler(
	config ServerConfig, b backend, hasCertificate func(host string) bool,
) *redirect.Handler {
	return redirect.NewHandler(redirect.Config{
		Resolver:       b.resolver,
		Links:          b.services.Links,
		Misses:         b.services.Misses,
		Suggestions:    b.services.Suggestions,
		Sessions:       b.services.Sessions,
		SignOn:         b.services.SignOn,
		BaseURL:        config.BaseURL,
		AuthHeader:     config.SignOn.Header,
		Countries:      b.countries,
		Tracker:        b.tracker,
		DefaultHost:    config.BaseURL.Host(),
		HasCertificate: hasCertificate,
		PublicHome:     config.AllowAnonymous,
		Proxies:        config.TrustedProxies,
		CountryHeader:  config.CountryHeader,
		NotFoundRate:   config.NotFoundRate,
		Metrics:        p.metrics,
	})
}
