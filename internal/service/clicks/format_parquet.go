package clicks

import (
	"io"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

// A row group is held in memory until it ends, with the batch that reaches one of these limits. The bytes are counted
// as by Click.size, before any encoding, which bounds the group even if no value repeats.
const (
	maxRowGroupClicks = 50_000
	maxRowGroupBytes  = 24 << 20
)

// parquetRow declares the columns of a Parquet file, in the order of columnNames.
type parquetRow struct {
	ID          string    `parquet:"id,delta"`
	At          time.Time `parquet:"at,timestamp(millisecond)"`
	Code        string    `parquet:"code,dict"`
	Domain      string    `parquet:"domain,dict"`
	ExternalID  *string   `parquet:"externalId,dict"`
	Bot         bool      `parquet:"bot"`
	BotName     *string   `parquet:"botName,dict"`
	Referrer    *string   `parquet:"referrer,dict"`
	Country     *string   `parquet:"country,dict"`
	City        *string   `parquet:"city,dict"`
	Language    *string   `parquet:"language,dict"`
	Browser     *string   `parquet:"browser,dict"`
	System      *string   `parquet:"system,dict"`
	Device      *string   `parquet:"device,dict"`
	Target      *string   `parquet:"target,dict"`
	UTMSource   *string   `parquet:"utmSource,dict"`
	UTMMedium   *string   `parquet:"utmMedium,dict"`
	UTMCampaign *string   `parquet:"utmCampaign,dict"`
	Visitor     *string   `parquet:"visitor,dict"`
}

type parquetEncoder struct {
	writer *parquet.GenericWriter[parquetRow]
	rows   []parquetRow

	// These measure the present row group.
	clicks, bytes int
}

func newParquetEncoder(w io.Writer) *parquetEncoder {
	writer := parquet.NewGenericWriter[parquetRow](w, parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}))
	return &parquetEncoder{writer: writer}
}

func (e *parquetEncoder) write(clicks []Click) error {
	e.rows = e.rows[:0]
	for _, c := range clicks {
		e.rows = append(e.rows, parquetRow(c))
		e.bytes += c.size()
	}
	e.clicks += len(clicks)
	if _, err := e.writer.Write(e.rows); err != nil {
		return err
	}
	if e.clicks < maxRowGroupClicks && e.bytes < maxRowGroupBytes {
		return nil
	}
	e.clicks = 0
	e.bytes = 0
	return e.writer.Flush()
}

func (e *parquetEncoder) finish() error { return e.writer.Close() }

// markFailure has nothing to do, since a file without its footer cannot be read.
func (*parquetEncoder) markFailure() error { return nil }
