package dashboard

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/authz"
	"atajo/internal/service/transfer"
)

const (
	transferPath = "/-/transfer"
	// formBytes is room for the rest of the form beside the largest file.
	formBytes = 64 << 10
)

// BodyLimit returns how large a body may be, or 0 for the usual limit. Only an
// admin who is signed in can make the server hold a large one.
func (d *Dashboard) BodyLimit(head *http.Request) int {
	if head.Method != http.MethodPost || head.URL.Path != transferPath {
		return 0
	}
	ctx, cancel := context.WithTimeout(head.Context(), httpx.RequestTimeout)
	defer cancel()
	if c := (&call{Dashboard: d, ctx: ctx, r: head}); c.identify() != nil || !c.Can(authz.ImportLinks) {
		return 0
	}
	return transfer.MaxUploadBytes
}

// readUpload returns the inputs of a multipart form, and apart from them its files.
// Unlike net/http it writes no temporary file.
func readUpload(r *http.Request) (values url.Values, files []transfer.UploadedFile) {
	parts, err := r.MultipartReader()
	if err != nil {
		return r.PostForm, nil
	}
	values = url.Values{}
	var contents bytes.Buffer // of all the files; it never has to grow again
	contents.Grow(int(max(0, r.ContentLength)) + bytes.MinRead)
	for {
		part, err := parts.NextPart()
		if err != nil {
			return values, files
		}
		if part.FormName() != "file" {
			text, _ := io.ReadAll(io.LimitReader(part, formBytes)) // NextPart fails too
			values.Add(part.FormName(), string(text))
			continue
		}
		start := contents.Len()
		if _, err := contents.ReadFrom(part); err != nil {
			return values, nil
		}
		name := strings.ToValidUTF8(strings.ReplaceAll(part.FileName(), "\x00", ""), "")
		values.Add("file", name)
		if name != "" {
			files = append(files, transfer.UploadedFile{Name: name, Content: contents.Bytes()[start:]})
		}
	}
}

func transferData() data {
	return data{"MaxBytes": transfer.MaxUploadBytes - formBytes, "Fields": transfer.Fields()}
}

func (c *call) showTransfer() error { return c.show("transfer", transferData()) }

// importLinks imports the files in the form, or those that an earlier request has kept.
// They are kept for as long as the user may want another go.
func (c *call) importLinks() error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), transfer.UploadTimeout)
	defer cancel()
	files, id, err := c.filesToImport(ctx)
	if err != nil {
		return c.refuse(err, c.showTransfer)
	}
	var names []string
	var inputs []transfer.File
	for _, file := range files {
		names = append(names, file.Name)
		inputs = append(inputs, transfer.File{
			Name: file.Name, Content: bytes.NewReader(file.Content), Size: int64(len(file.Content)),
		})
	}

	report, err := c.Transfer.Import(ctx, c.caller, inputs, c.importOptions())
	d := transferData()
	d["Files"], d["Columns"] = strings.Join(names, ", "), report.Columns
	if err != nil {
		c.Form.fail(c.explain(err))
	}
	if err == nil || report.Created > 0 {
		d["Report"] = report
	}

	isDone := err == nil && !report.DryRun && report.WithoutScheme == 0
	switch {
	case isDone:
		id, c.Form.Values = "", url.Values{}
		err = c.Transfer.DeleteUpload(ctx, c.caller)
	case id == "":
		id, err = c.Transfer.SaveUpload(ctx, c.caller, files)
	default:
		err = nil
	}
	if err != nil { // the report matters more
		c.Log.Warn("an upload could not be kept or deleted", "error", err)
		id = ""
	}
	d["Upload"] = id
	return c.show("transfer", d)
}

// filesToImport returns an empty ID for files that came with this request.
func (c *call) filesToImport(ctx context.Context) (files []transfer.UploadedFile, id string, err error) {
	id = c.Form.Get("upload")
	switch {
	case len(c.uploads) > 0:
		return c.uploads, "", nil
	case id == "":
		return nil, "", errs.Invalid("file", "choose a file")
	}
	files, err = c.Transfer.GetUpload(ctx, c.caller, id)
	return files, id, err
}

func (c *call) importOptions() transfer.Options {
	f := c.Form
	o := transfer.Options{
		DryRun: f.Has("dryRun"), KeepDomains: f.Has("keepDomains"), Owner: f.text("owner"),
		StripPrefix: f.text("stripPrefix"), AddHTTPS: f.Has("addHttps"),
		Columns:   slices.DeleteFunc(slices.Clone(f.Values["column"]), func(choice string) bool { return choice == "" }),
		DateOrder: f.Get("dateOrder"), TimeZone: f.text("timeZone"),
		Encoding: f.text("encoding"), Separator: f.Get("separator"),
	}
	if anyCase, err := strconv.ParseBool(f.Get("anyCase")); err == nil {
		o.AnyCase = &anyCase
	}
	return o
}

func (c *call) exportLinks() error {
	format := transfer.Format(c.Form.Get("format"))
	if err := transfer.CheckExport(c.caller, format); err != nil {
		return err
	}
	httpx.Stream(c.Log, c.w, format.ContentType(), format.Disposition(), func() error {
		if format == transfer.CSV {
			_, _ = io.WriteString(c.w, sheet.ByteOrderMark) // the export's writes fail too
		}
		return c.Transfer.Export(context.WithoutCancel(c.ctx), c.caller, c.w, format)
	})
	return nil
}
