package clicks_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/service/clicks"
	"atajo/internal/service/links"
	"atajo/internal/service/transfer"
	"atajo/internal/testutil/servicetest"
)

func (s *site) prepare(p auth.Principal, format clicks.Format) *clicks.Export {
	s.t.Helper()
	export, err := s.Clicks.Export(s.t.Context(), p, "", clicks.Query{}, format)
	servicetest.Check(s.t, err)
	return export
}

func (s *site) export(p auth.Principal, format clicks.Format) string {
	s.t.Helper()
	export := s.prepare(p, format)
	defer export.Close()
	var file strings.Builder
	_, err := export.Stream(s.t.Context(), &file)
	servicetest.Check(s.t, err)
	return file.String()
}

// row is a click in a form that all formats can be read into. It holds each field that is not null, as text.
type row map[string]string

// readers returns, for each format, a function that reads a whole file or fails.
func readers() map[clicks.Format]func(file string) ([]row, error) {
	return map[clicks.Format]func(string) ([]row, error){
		clicks.JSONLines: readJSONLines,
		clicks.CSV:       readCSV,
		clicks.Parquet:   readParquet,
	}
}

func readJSONLines(file string) (rows []row, err error) {
	for line := range strings.Lines(file) {
		var fields map[string]any
		if err := json.Unmarshal([]byte(line), &fields); err != nil {
			return nil, err
		}
		r := row{}
		for name, value := range fields {
			if value != nil {
				r[name] = fmt.Sprint(value)
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func readCSV(file string) (rows []row, err error) {
	records, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, record := range records[1:] {
		r := row{}
		for i, cell := range record {
			if cell != "" {
				r[records[0][i]] = strings.TrimPrefix(cell, "'")
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func readParquet(file string) (rows []row, err error) {
	opened, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	reader := parquet.NewReader(opened)
	for range opened.NumRows() {
		values := make([]parquet.Row, 1)
		if _, err := reader.ReadRows(values); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		r := row{}
		for i, value := range values[0] {
			name := opened.Schema().Fields()[i].Name()
			if name == "at" {
				r[name] = time.UnixMilli(value.Int64()).UTC().Format(time.RFC3339)
			} else if !value.IsNull() {
				r[name] = value.String()
			}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func TestEveryFormatHoldsWhatTheListShows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		for format, read := range readers() {
			rows, err := read(s.export(s.Admin, format))
			servicetest.Check(t, err)
			wantEqual(t, "an empty export as "+string(format), rows, nil)
		}

		l := s.AddLink(s.Admin, "00123", links.Fields{})
		bot := s.clickAt(l, 1)
		bot.Bot = "curl"
		s.record(bot, s.clickAt(l, 2), click.Click{
			Route: &l.Route, At: s.start.Unix(), Micros: 999_999, Visitor: 0x12e45000,
			Referrer: "news.example", Country: "DE", City: "Köln", Language: "de",
			Browser: "Firefox", System: "Linux", Device: "desktop",
			UTM: click.UTM{Source: `=HYPERLINK("a","b")`, Medium: "'quoted", Campaign: "12e45"},
		})
		var listed bytes.Buffer
		for _, c := range s.all(s.Admin, clicks.Query{}) {
			servicetest.Check(t, json.NewEncoder(&listed).Encode(c))
		}
		want, err := readJSONLines(listed.String())
		servicetest.Check(t, err)
		wantEqual(t, "the number of clicks", len(want), 3)

		for format, read := range readers() {
			rows, err := read(s.export(s.Admin, format))
			servicetest.Check(t, err)
			wantEqual(t, string(format), rows, want)
		}
		const escaped = `,'00123,go.example,,false,,news.example,DE,Köln,de,Firefox,Linux,desktop,` +
			`https://example.com/00123,"'=HYPERLINK(""a"",""b"")",''quoted,'12e45,v_12e45000` + "\n"
		if file := s.export(s.Admin, clicks.CSV); !strings.HasSuffix(file, escaped) {
			t.Errorf("got the CSV\n%s\nwant it to end with\n%s", file, escaped)
		}
	})
}

func TestParquetEndsARowGroupByItsBytes(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t))
	l := s.AddLink(s.Admin, "long", links.Fields{URL: new("https://shop.example/" + strings.Repeat("x", 32_000))})
	var recorded []click.Click
	for i := range 2500 {
		recorded = append(recorded, s.clickAt(l, i))
	}
	s.record(recorded...)

	file := s.export(s.Admin, clicks.Parquet)
	opened, err := parquet.OpenFile(strings.NewReader(file), int64(len(file)))
	servicetest.Check(t, err)
	wantEqual(t, "the rows", opened.NumRows(), 2500)
	wantEqual(t, "the row groups", len(opened.RowGroups()), 3)
}

// interruptingWriter cancels a context at its first write.
type interruptingWriter struct {
	bytes.Buffer
	cancel context.CancelFunc
}

func (w *interruptingWriter) Write(data []byte) (int, error) {
	w.cancel()
	return w.Buffer.Write(data)
}

func TestExportThatFailsMidwayCannotBeReadAsWhole(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t))
	count := s.addLongLinks()
	for format, read := range readers() {
		rows, err := read(s.export(s.Admin, format))
		servicetest.Check(t, err)
		wantEqual(t, "the clicks of a whole "+string(format), len(rows), count)

		ctx, cancel := context.WithCancel(t.Context())
		file := &interruptingWriter{cancel: cancel}
		export := s.prepare(s.Admin, format)
		if format == clicks.Parquet { // It writes nothing until a row group ends.
			cancel()
		}
		_, err = export.Stream(ctx, file)
		export.Close()
		cancel()
		wantEqual(t, string(format)+" was interrupted", errors.Is(err, context.Canceled), true)
		_, err = read(file.String())
		wantEqual(t, "reading a part of "+string(format)+" fails", err != nil, true)
	}
}

func TestExportsOfClicksAndLinksShareAUsersLimit(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t))
	_, err := s.Transfer.Export(t.Context(), s.Admin, "", transfer.CSV)
	servicetest.Check(t, err)
	s.prepare(s.Admin, clicks.CSV)
	last := s.prepare(s.Admin, clicks.CSV)

	_, err = s.Clicks.Export(t.Context(), s.Admin, "", clicks.Query{}, clicks.CSV)
	servicetest.WantError(t, err, errs.KindRateLimited, "3 exports")
	s.prepare(s.AddMember("ana"), clicks.CSV)
	last.Close()
	s.prepare(s.Admin, clicks.CSV)
}
