// Package service builds the service layer, which has a package for each subject. The API, the dashboard, the
// command line and the compatibility APIs all go through these services, and hold no rules of their own.
//
// A method that takes an auth.Principal checks its permissions, with package authz.
package service

import (
	"cmp"
	"context"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/webhook"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/service/accounts"
	"atajo/internal/service/auditlog"
	"atajo/internal/service/blocks"
	"atajo/internal/service/caches"
	"atajo/internal/service/certificates"
	"atajo/internal/service/clicks"
	"atajo/internal/service/domains"
	"atajo/internal/service/idempotency"
	"atajo/internal/service/importer"
	"atajo/internal/service/links"
	"atajo/internal/service/makers"
	"atajo/internal/service/misses"
	"atajo/internal/service/passwords"
	"atajo/internal/service/reports"
	"atajo/internal/service/shares"
	"atajo/internal/service/stats"
	"atajo/internal/service/suggestions"
	"atajo/internal/service/tags"
	"atajo/internal/service/transfer"
	"atajo/internal/service/webhooks"
	"atajo/internal/storage/sqldb"
)

// Config is what the services need. DB, BaseURL and CodeLength are required.
type Config struct {
	DB         *sqldb.DB
	BaseURL    link.BaseURL
	CodeLength int

	// NoCountries says that the server cannot tell a visitor's country, so that a rule by country is rejected.
	NoCountries bool
	// AllowSchemes lists the schemes that new targets may have besides http and https.
	AllowSchemes link.Schemes
	// ClickLog answers queries of single clicks. If it is nil, that is the built-in log with the default retention.
	ClickLog *eventlog.Log
	// Resolver, if not nil, learns of each change before the call that made it returns.
	Resolver *resolve.Resolver
	// SharedBuckets, if not nil, make the rate limits hold over all nodes together.
	SharedBuckets ratelimit.SharedBuckets

	// WebhookAllow holds the private networks that webhooks may reach.
	WebhookAllow webhook.AllowList
	// ShowLink returns the JSON form in which webhooks are sent a link. If it is nil, they are sent only its name.
	ShowLink func(*link.Link, *Services) any

	SignIn      auth.SignInMethods
	SignOnRules accounts.SignOnRules

	AllowAnonymous bool           // anybody may create plain links
	UserRate       ratelimit.Rate // of new links, for each user or team
	AnonymousRate  ratelimit.Rate // of new anonymous links, for each address
}

// Services holds one of each service. All are safe for concurrent use.
type Services struct {
	Links       *links.Service
	Makers      *makers.Service
	Tags        *tags.Service
	Stats       *stats.Service
	Shares      *shares.Service
	Clicks      *clicks.Service
	Domains     *domains.Service
	Misses      *misses.Service
	Suggestions *suggestions.Service
	Blocks      *blocks.Service
	Audit       *auditlog.Service
	Owners      *accounts.Owners
	Users       *accounts.Users
	Teams       *accounts.Teams
	Keys        *accounts.Keys
	Sessions    *accounts.Sessions
	SignOn      *accounts.SignOn
	Passwords   *accounts.Passwords
	Transfer    *transfer.Service
	Webhooks    *webhooks.Service
	Idempotency *idempotency.Service

	Reassignments *accounts.Reassignments
	Reports       *reports.Service
	Certificates  *certificates.Service

	db *sqldb.DB
}

// New builds the services.
func New(ctx context.Context, config Config) (*Services, error) {
	config.SharedBuckets = withHashedKeys(config.SharedBuckets, config.DB.Installation().VisitorKey)
	base, err := NewImportDestination(ctx, config)
	if err != nil {
		return nil, err
	}
	newDryRunDestination := func(ctx context.Context, db *sqldb.DB) (importer.Destination, error) {
		return NewImportDestination(ctx, Config{DB: db, BaseURL: config.BaseURL, CodeLength: config.CodeLength})
	}
	db := config.DB
	clickLog := cmp.Or(config.ClickLog, eventlog.NewLog(db, eventlog.NewBuiltIn(db), sqldb.DefaultClickRetention))
	hasher := passwords.NewHasher(config.SharedBuckets)
	sessions := accounts.NewSessions(accounts.SessionsConfig{
		DB:            db,
		Caches:        base.Caches,
		Hasher:        hasher,
		SharedBuckets: config.SharedBuckets,
		Methods:       config.SignIn,
	})
	owners := base.Owners
	rateLimits := links.NewRateLimits(config.UserRate, config.AnonymousRate, config.SharedBuckets)
	statistics := stats.New(db, clickLog, owners, base.Domains)
	importLimits := importer.RateLimits{Links: rateLimits, OwnerRate: config.UserRate, Shared: config.SharedBuckets}
	linkService := links.New(links.Config{
		DB:             db,
		Caches:         base.Caches,
		Domains:        base.Domains,
		Owners:         owners,
		Hasher:         hasher,
		Validator:      base.Validator,
		Allocator:      base.Allocator,
		AllowAnonymous: config.AllowAnonymous,
		RateLimits:     rateLimits,

		IdempotencyKeys: idempotency.NewKeys(db, hasher, config.SharedBuckets != nil),
	})
	transfers := transfer.New(base, importer.New(base, newDryRunDestination, importLimits), linkService)

	services := &Services{
		Links: linkService,
		Clicks: clicks.New(clicks.Config{
			DB:       db,
			Log:      clickLog,
			Owners:   owners,
			Domains:  base.Domains,
			Stats:    statistics,
			Transfer: transfers,
		}),
		Makers:      makers.New(db, linkService),
		Stats:       statistics,
		Domains:     base.Domains,
		Misses:      misses.New(db, base.Domains),
		Suggestions: suggestions.New(db, base.Caches, base.Domains),
		Blocks:      base.Blocks,
		Audit:       auditlog.New(db, owners),
		Owners:      owners,
		Users:       base.Users,
		Teams:       base.Teams,
		Keys:        accounts.NewKeys(db, base.Caches, base.Users, config.UserRate),
		Sessions:    sessions,
		SignOn:      accounts.NewSignOn(db, sessions, config.SignOnRules),
		Passwords:   accounts.NewPasswords(db, base.Users, sessions, config.BaseURL),
		Transfer:    transfers,
		Idempotency: idempotency.New(db),
		db:          db,

		Reassignments: accounts.NewReassignments(db, base.Caches, base.Users),
		Certificates:  certificates.New(db, base.Caches, base.Domains),
	}
	services.Tags = tags.New(db, owners, services.Links)
	services.Webhooks = newWebhooks(config, services)
	services.Shares = shares.New(shares.Config{
		DB:            db,
		Owners:        owners,
		Domains:       base.Domains,
		Links:         services.Links,
		Stats:         statistics,
		SharedBuckets: config.SharedBuckets,
	})
	services.Reports = reports.New(reports.Config{
		DB:            db,
		Caches:        base.Caches,
		Domains:       base.Domains,
		Links:         services.Links,
		Blocks:        base.Blocks,
		Makers:        services.Makers,
		Users:         base.Users,
		SharedBuckets: config.SharedBuckets,
	})
	return services, nil
}

func newWebhooks(config Config, services *Services) *webhooks.Service {
	hooks := webhooks.Config{
		DB:      config.DB,
		Owners:  services.Owners,
		Domains: services.Domains,
		Clicks:  services.Clicks,
		Allow:   config.WebhookAllow,
	}
	if config.ShowLink != nil {
		hooks.ShowLink = func(l *link.Link) any { return config.ShowLink(l, services) }
	}
	return webhooks.New(hooks)
}

// NewImportDestination builds the services that an import writes through. New builds the other services on top of
// them, and a dry run builds them a second time, on its temporary database.
func NewImportDestination(ctx context.Context, config Config) (importer.Destination, error) {
	allocator, err := links.NewAllocator(config.DB, config.CodeLength)
	if err != nil {
		return importer.Destination{}, err
	}
	nodeCaches, err := caches.New(ctx, config.DB, config.Resolver)
	if err != nil {
		return importer.Destination{}, err
	}
	domainService, err := domains.New(config.DB, nodeCaches, config.BaseURL, config.AllowSchemes)
	if err != nil {
		return importer.Destination{}, err
	}
	return importer.Destination{
		DB:        config.DB,
		Caches:    nodeCaches,
		Users:     accounts.NewUsers(config.DB, nodeCaches),
		Teams:     accounts.NewTeams(config.DB),
		Owners:    accounts.NewOwners(config.DB),
		Domains:   domainService,
		Blocks:    blocks.New(config.DB, nodeCaches),
		Validator: links.NewValidator(domainService, config.NoCountries),
		Allocator: allocator,
	}, nil
}

// Ping reports whether the database answers. It needs no permission.
func (s *Services) Ping(ctx context.Context) error { return s.db.Ping(ctx) }
