// Package transfer moves links into and out of an installation.
//
// An import takes the exports of other shorteners, plain spreadsheets and Atajo's own files. It finds each column by
// its name and its cells, and rejects a file that it could misread. It turns rows into records, and package importer
// decides which of those may come in.
package transfer

import (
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
}

// New returns a Service.
func New(db *sqldb.DB, caches *caches.Caches, domains *domains.Service, importer *importer.Service) *Service {
	return &Service{db: db, caches: caches, domains: domains, importer: importer}
}
