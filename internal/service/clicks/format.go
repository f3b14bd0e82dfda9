package clicks

import (
	"bufio"
	"encoding/json"

	"atajo/internal/core/errs"
)

// Format is the file format of an export.
type Format string

// These are the formats of an export. If an export fails midway, CSV and JSON Lines end with failureLine, and Parquet
// lacks its footer.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	Parquet   Format = "parquet"
)

// failureLine is valid in neither JSON Lines nor CSV, so a strict reader fails, and a person sees why.
const failureLine = `"ERROR": the export failed here, and this file is incomplete` + "\n"

// Validate returns an error for an unknown format.
func (f Format) Validate() error {
	if f != CSV && f != JSONLines && f != Parquet {
		return errs.Invalid("format", "%.40q is not a format; use csv, jsonl or parquet", f)
	}
	return nil
}

// ContentType returns the format's media type.
func (f Format) ContentType() string {
	switch f {
	case CSV:
		return "text/csv; charset=utf-8"
	case Parquet:
		return "application/vnd.apache.parquet"
	default:
		return "application/jsonl"
	}
}

// Disposition returns the Content-Disposition of a download.
func (f Format) Disposition() string { return `attachment; filename="atajo-clicks.` + string(f) + `"` }

// encoder writes a file in some Format. The last call is to either finish or markFailure.
type encoder interface {
	write([]Click) error
	finish() error
	markFailure() error
}

func (f Format) newEncoder(w *bufio.Writer) encoder {
	switch f {
	case CSV:
		return newCSVEncoder(w)
	case Parquet:
		return newParquetEncoder(w)
	default:
		return newJSONLinesEncoder(w)
	}
}

// columnNames returns the names of a Click's fields, in order.
func columnNames() []string {
	return []string{
		"id", "at", "code", "domain", "externalId", "bot", "botName", "referrer", "country", "city", "language",
		"browser", "system", "device", "target", "utmSource", "utmMedium", "utmCampaign", "visitor",
	}
}

// lineFile is what the formats with a line for each click share.
type lineFile struct{ out *bufio.Writer }

func (lineFile) finish() error { return nil }

func (f lineFile) markFailure() error {
	_, err := f.out.WriteString(failureLine)
	return err
}

type jsonLinesEncoder struct {
	lineFile
	json *json.Encoder
}

func newJSONLinesEncoder(w *bufio.Writer) jsonLinesEncoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return jsonLinesEncoder{lineFile: lineFile{w}, json: encoder}
}

func (e jsonLinesEncoder) write(clicks []Click) error {
	for i := range clicks {
		if err := e.json.Encode(&clicks[i]); err != nil {
			return err
		}
	}
	return nil
}
