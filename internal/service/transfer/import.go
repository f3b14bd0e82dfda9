package transfer

import (
	"context"
	"io"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

const (
	// MaxUploadBytes limits the size of the uploaded files that a server holds in memory for one import.
	MaxUploadBytes = 64 << 20
	// UploadTimeout limits how long a server may take to import them.
	UploadTimeout = 30 * time.Minute
)

// File is a file to import.
type File struct {
	// Name identifies the file in messages, if the import has several files.
	Name    string
	Content io.ReaderAt
	Size    int64
}

// Import adds the links in the given files. Package importer says what a principal who is not an admin may add.
//
// It reads all the files before it writes anything, so nothing changes if it rejects the import as a whole. The
// report still describes the columns in that case.
//
// A rejected row is listed in the report, and does not stop the import. If any other error stops it, the report says
// what was done, and a second import of the same files adds only what is missing.
//
// New links beyond a rate limit fail like any other row. If the limit has allowed none, Import also returns its error.
func (s *Service) Import(ctx context.Context, p auth.Principal, files []File, o Options) (Report, error) {
	report := Report{DryRun: o.DryRun, Errors: []Note{}, Warnings: []Note{}, Columns: []Column{}}
	im, err := s.importer.Begin(ctx, p, importer.Options{Owner: o.Owner, DryRun: o.DryRun})
	if err != nil {
		return report, err
	}
	defer im.Close() // Failing to remove a temporary file is no reason to lose the report.

	r := &importRun{
		options:       o,
		codePrefix:    o.codePrefix(),
		defaultDomain: s.domains.BaseURL().Domain,
		importer:      im,
		report:        report,
	}
	defer r.closeFiles()

	err = r.importFiles(ctx, files)
	added := im.Added()
	r.report.AddedUsers = added.Users
	r.report.AddedTeams = added.Teams
	r.report.AddedDomains = added.Domains
	r.report.AddedBlocklists = added.Blocklists
	r.report.AddedBlocks = added.Blocks
	if err == nil && r.report.Created == 0 {
		err = r.rateLimitErr
	}
	return r.report, err
}

// importRun is the state of one call of Service.Import.
type importRun struct {
	options       Options
	dateDefaults  sheet.DateParser // the date order and the time zone that the options give
	codePrefix    string           // see Options.codePrefix
	defaultDomain string
	importer      *importer.Import

	files     []*inputFile
	tables    []*tableLayout // of all files, in the order of their first rows
	chains    redirectChains
	wildcards map[address]*wildcardPair
	batch     rowBatch
	list      *partialList // the blocklist whose parts are being read, or nil
	report    Report

	rateLimitErr error // of the first row that a rate limit has kept out
}

// importFiles runs the pipeline that the package comment describes.
func (r *importRun) importFiles(ctx context.Context, files []File) error {
	dateDefaults, err := r.options.dateParser()
	if err != nil {
		return err
	}
	r.dateDefaults = dateDefaults

	if err := r.openFiles(files); err != nil {
		return err
	}
	if err := r.findLayouts(ctx); err != nil {
		return err
	}
	if err := r.plan(ctx); err != nil {
		return err
	}
	return r.storeRows(ctx)
}
