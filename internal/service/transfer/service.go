package transfer

import (
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/accounts"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/service/importer"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// Service imports and exports files. It is safe for concurrent use.
type Service struct {
	db       *sqldb.DB
	caches   *caches.Caches
	domains  *domains.Service
	owners   *accounts.Owners
	importer *importer.Service
	links    *links.Service

	exportSlots       *ratelimit.Slots // by account
	memberImportSlots *ratelimit.Slots // by account
	nodeImportSlots   *ratelimit.Slots // with one key, for all members together
}

// New returns a Service that exports from the installation into which imports writes.
func New(installation importer.Destination, imports *importer.Service, linkService *links.Service) *Service {
	return &Service{
		db:                installation.DB,
		caches:            installation.Caches,
		domains:           installation.Domains,
		owners:            installation.Owners,
		importer:          imports,
		links:             linkService,
		exportSlots:       ratelimit.NewSlots(maxExportsPerUser, 0),
		memberImportSlots: ratelimit.NewSlots(1, maxWaitingImportsPerMember),
		nodeImportSlots:   ratelimit.NewSlots(maxMemberImports, maxWaitingMemberImports),
	}
}
