package dashboard

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	"atajo/internal/door"
	"atajo/internal/link"
	"atajo/internal/transfer"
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
	ctx, cancel := context.WithTimeout(head.Context(), door.Patience)
	defer cancel()
	if c := (&call{Dashboard: d, ctx: ctx, r: head}); c.identify() != nil || !c.Admin() {
		return 0
	}
	return transfer.MaxUploadBytes
}

// readUpload returns the inputs of a multipart form, and apart from them the
// content of its "file". Unlike net/http it writes no temporary file.
func readUpload(r *http.Request) (values url.Values, file []byte) {
	values = url.Values{}
	parts, err := r.MultipartReader()
	for err == nil {
		part, next := parts.NextPart()
		if next != nil {
			return values, file
		}
		var content bytes.Buffer
		if part.FormName() == "file" && file == nil {
			content.Grow(int(r.ContentLength) + bytes.MinRead)
			_, err = content.ReadFrom(part)
			values.Set("file", part.FileName())
			file = content.Bytes()
		} else {
			_, err = content.ReadFrom(io.LimitReader(part, formBytes))
			values.Add(part.FormName(), content.String())
		}
	}
	return values, nil
}

func (c *call) showTransfer() error {
	return c.show("transfer", data{"MaxBytes": transfer.MaxUploadBytes - formBytes})
}

func (c *call) importLinks() error {
	if c.Form.Get("file") == "" {
		return c.refuse(link.Invalid("file", "choose a file"), c.showTransfer)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), transfer.UploadPatience)
	defer cancel()
	report, err := transfer.Import(ctx, c.Manager, c.caller, bytes.NewReader(c.upload), int64(len(c.upload)), transfer.Options{
		DryRun: c.Form.Has("dryRun"), KeepDomains: c.Form.Has("keepDomains"), Owner: c.Form.text("owner"),
		DateOrder: c.Form.Get("dateOrder"), TimeZone: c.Form.text("timeZone"), Encoding: c.Form.text("encoding"), Separator: c.Form.Get("separator"),
	})
	d := data{"MaxBytes": transfer.MaxUploadBytes - formBytes}
	if err != nil {
		c.Form.fail(c.explain(err))
	}
	if err == nil || report.Created > 0 {
		d["Report"] = report
	}
	return c.show("transfer", d)
}

func (c *call) exportLinks() error {
	format := transfer.Format(c.Form.Get("format"))
	if err := transfer.CheckExport(c.caller, format); err != nil {
		return err
	}
	door.Stream(c.Log, c.w, format.ContentType(), format.Disposition(), func() error {
		return transfer.Export(context.WithoutCancel(c.ctx), c.Manager, c.caller, c.w, format)
	})
	return nil
}
