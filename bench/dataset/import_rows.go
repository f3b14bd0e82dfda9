package dataset

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"
)

// ImportRow is a link as another shortener exports it.
type ImportRow struct {
	Code    string
	URL     string
	Title   string
	Created time.Time
	Clicks  int
}

// ImportRows returns n rows that were created a minute apart, oldest first. Their codes are random and in mixed case,
// which is the worst case both for an index and for an import.
func ImportRows(rng *rand.Rand, n int) []ImportRow {
	const (
		maxClicks = 1000
		siteCount = 1000
	)
	firstCreated := time.Unix(1_600_000_000, 0).UTC()

	rows := make([]ImportRow, n)
	for i := range rows {
		rows[i] = ImportRow{
			Code:    randomCode(rng),
			Title:   fmt.Sprint("Article ", i),
			Created: firstCreated.Add(time.Duration(i) * time.Minute),
			Clicks:  1 + rng.IntN(maxClicks),
			URL:     fmt.Sprintf("https://site%d.example/articles/%d?utm_source=newsletter", rng.IntN(siteCount), i),
		}
	}
	return rows
}

// randomCode returns a code that is long enough never to repeat in practice.
func randomCode(rng *rand.Rand) string {
	const (
		alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		length   = 10
	)
	code := make([]byte, length)
	for i := range code {
		code[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(code)
}

// WriteCSV writes the rows to a file that "atajo import" can read. No field of a generated row needs quoting.
func WriteCSV(path string, rows []ImportRow) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "keyword,url,title,timestamp,clicks")
	for _, row := range rows {
		fmt.Fprintf(w, "%s,%s,%s,%s,%d\n", row.Code, row.URL, row.Title, row.Created.Format(time.DateTime), row.Clicks)
	}
	return errors.Join(w.Flush(), file.Close())
}
