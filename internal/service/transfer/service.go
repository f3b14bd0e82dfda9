package transfer

import (
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/service/importer"
	"atajo/internal/storage/sqldb"
)

// Service imports and exports files. It is safe for concurrent use.
type Service struct {
	db       *sqldb.DB
	caches   *caches.Caches
	domains  *domains.Service
	importer *importer.Service

	exportSlots *ratelimit.Slots // by user
}

// New returns a Service.
func New(db *sqldb.DB, caches *caches.Caches, domains *domains.Service, importer *importer.Service) *Service {
	return &Service{
		db:          db,
		caches:      caches,
		domains:     domains,
		importer:    importer,
		exportSlots: ratelimit.NewSlots(maxExportsPerUser, 0),
	}
}
