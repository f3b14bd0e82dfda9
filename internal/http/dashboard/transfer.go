package dashboard

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/authz"
	"atajo/internal/service/transfer"
)

// transferPage is the data of transfer.html, which imports and exports links.
type transferPage struct {
	Fields []transfer.Field // What a column can be read as.
	Owners []string         // The user, and the teams for which they may import.

	// The remaining fields are set after an import or a dry run.
	FileNames string
	LinksURL  string // The list that has the imported links.
	Columns   []transfer.Column
	Report    *transfer.Report // Nil if the import failed before it created any link.
	UploadID  string           // Identifies the saved files for another attempt. Empty if none are saved.
}

func newTransferPage(p auth.Principal) transferPage {
	data := transferPage{Fields: transfer.Fields(), Owners: []string{p.Account.Name}}
	for _, membership := range p.Teams {
		if authz.CanFor(p, authz.ImportLinks, membership.TeamID) {
			data.Owners = append(data.Owners, membership.TeamName)
		}
	}
	return data
}

func (d *Dashboard) showTransfer(r *request) error {
	if err := r.checkParams([]string{ownerParam}, nil); err != nil {
		return err
	}
	if err := r.authorizeSelected(authz.ExportLinks); err != nil {
		return err
	}
	if !r.isPost() && r.selected.Name != "" {
		r.form.Set(ownerParam, r.selected.Name) // The URL may have it in another case than the choices.
	}
	return r.render("transfer", newTransferPage(r.principal))
}

// authorizeSelected returns an error unless the user may do an action for the owner in the URL, if there is one.
func (r *request) authorizeSelected(action authz.Action) error {
	switch {
	case r.selected.Unknown != "":
		return errs.NotFound("there is no user or team named %.80q", r.selected.Unknown)
	case r.selected.ID == auth.NoOwner:
		return nil
	default:
		return authz.AuthorizeFor(r.principal, action, r.selected.Account)
	}
}

// restoreImportForm shows an import form that was submitted and not acted on. No page can fill in a file input, so
// the files that are at hand get a dry run, which keeps them for the import.
func (d *Dashboard) restoreImportForm(r *request) error {
	hasFiles := len(r.uploads) > 0 || r.form.Get("upload") != ""
	if hasFiles && !r.form.HasError() {
		r.form.Set("dryRun", "")
		return d.importLinks(r)
	}
	if r.warning != "" {
		r.warning += " The file must be chosen again."
	}
	return d.showTransfer(r)
}

// upload is a set of files to import.
type upload struct {
	id    string // Empty until the files are saved in the database.
	files []transfer.UploadedFile
}

// importLinks imports the files in the form, or those that an earlier request saved. The files stay saved for as long
// as the user may want to try again with other options, so that they need not be uploaded twice.
func (d *Dashboard) importLinks(r *request) error {
	if err := r.authorizeSelected(authz.ImportLinks); err != nil {
		return err
	}
	if !r.form.Has(ownerParam) {
		r.form.Set(ownerParam, r.selected.Name)
	}
	// An import may take longer than the usual request timeout.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), transfer.UploadTimeout)
	defer cancel()
	release, err := d.Transfer.AcquireImportSlot(ctx, r.principal)
	if err != nil {
		return r.rejectForm(err, d.showTransfer)
	}
	defer release()
	up, err := d.findUpload(ctx, r)
	if err != nil {
		return r.rejectForm(err, d.showTransfer)
	}

	report, err := d.Transfer.Import(ctx, r.principal, up.readers(), importOptions(r.form))
	failed := err != nil
	if failed {
		r.form.setError(r.recordError(err))
	}
	data := newTransferPage(r.principal)
	data.FileNames = up.fileNames()
	data.LinksURL = withOwner(homePath, r.form.trimmed(ownerParam))
	data.Columns = report.Columns
	if !failed || report.Created > 0 {
		data.Report = &report
	}

	// Rows that lack a scheme can be imported by another attempt, with the option that adds one. So can those
	// beyond the rate limit.
	mayRetry := failed || report.DryRun || report.WithoutScheme > 0 || report.RateLimited > 0
	if mayRetry {
		data.UploadID, err = d.keepUpload(ctx, r, up)
	} else {
		r.form.Values = url.Values{ownerParam: {r.selected.Name}}
		err = d.Transfer.DeleteUpload(ctx, r.principal)
	}
	if err != nil {
		// The user needs the report more than this error.
		reqlog.FromContext(ctx).Fail(fmt.Errorf("keep or delete an upload: %w", err))
		data.UploadID = ""
	}
	return r.render("transfer", data)
}

// findUpload returns the files that came with the request, or else the saved ones that the form names.
func (d *Dashboard) findUpload(ctx context.Context, r *request) (upload, error) {
	if len(r.uploads) > 0 {
		return upload{files: r.uploads}, nil
	}
	id := r.form.Get("upload")
	if id == "" {
		return upload{}, errs.Invalid("file", "choose a file")
	}
	files, err := d.Transfer.GetUpload(ctx, r.principal, id)
	return upload{id: id, files: files}, err
}

// keepUpload saves the files unless they are saved already, and returns their ID.
func (d *Dashboard) keepUpload(ctx context.Context, r *request, up upload) (string, error) {
	if up.id != "" {
		return up.id, nil
	}
	return d.Transfer.SaveUpload(ctx, r.principal, up.files)
}

func (up upload) readers() []transfer.File {
	var readers []transfer.File
	for _, file := range up.files {
		readers = append(readers, transfer.File{
			Name:    file.Name,
			Content: bytes.NewReader(file.Content),
			Size:    int64(len(file.Content)),
		})
	}
	return readers
}

func (up upload) fileNames() string {
	var names []string
	for _, file := range up.files {
		names = append(names, file.Name)
	}
	return strings.Join(names, ", ")
}

func importOptions(f *form) transfer.Options {
	options := transfer.Options{
		DryRun:      f.Has("dryRun"),
		KeepDomains: f.Has("keepDomains"),
		Owner:       f.trimmed(ownerParam),
		StripPrefix: f.trimmed("stripPrefix"),
		AddHTTPS:    f.Has("addHttps"),
		DateOrder:   f.Get("dateOrder"),
		TimeZone:    f.trimmed("timeZone"),
		Encoding:    f.trimmed("encoding"),
		Separator:   f.Get("separator"),
	}
	for _, choice := range f.Values["column"] {
		if choice != "" { // An empty choice leaves the column to automatic detection.
			options.Columns = append(options.Columns, choice)
		}
	}
	if anyCase, err := strconv.ParseBool(f.Get("anyCase")); err == nil {
		options.AnyCase = &anyCase
	}
	return options
}

func (d *Dashboard) exportLinks(r *request) error {
	format := transfer.Format(r.form.Get("format"))
	if err := r.checkParams(linkFilterParams(), []string{"format", selectedIDParam}); err != nil {
		return err
	}
	selection, err := d.readSelection(r)
	if err != nil {
		return err
	}
	export, err := d.Transfer.ExportSelection(r.ctx, r.principal, selection, format)
	if err != nil {
		return err
	}
	defer export.Close()
	reqlog.FromContext(r.ctx).Fail(export.AuditErr)
	httpx.Stream(r.ctx, r.w, format.ContentType(), format.Disposition(), func() error {
		if format == transfer.CSV {
			// Excel needs the mark to recognise UTF-8. If this write fails, so do those of the export.
			_, _ = io.WriteString(r.w, sheet.ByteOrderMark)
		}
		// An export may take longer than the usual request timeout.
		return export.Stream(context.WithoutCancel(r.ctx), r.w)
	})
	return nil
}
