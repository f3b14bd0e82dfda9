package transfer

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"atajo/internal/lib/sheet"
)

const (
	csvHeader = "code,shortUrl,url,title,tags,clicks,createdAt,expiresAt,disabled,domain,owner,kind," +
		"locked,startsAt,maxClicks,spentClicks,expiredUrl,hasPassword,forwardQuery,rules,split,type,atajo,status\n"
	tagSeparator = "|"
)

// csvRows writes the header, and returns the writer of the rows. They hold no
// password hash, since spreadsheets get passed around.
func csvRows(w *bufio.Writer) func(ownLine) error {
	_, _ = w.WriteString(csvHeader) // an error stays with w
	rows := csv.NewWriter(w)
	return func(l ownLine) error {
		row := []string{
			l.Code, l.ShortURL, l.URL, l.Title, tagsCell(l.Tags), strconv.FormatInt(l.Clicks, 10), timeCell(l.CreatedAt), timeCell(l.ExpiresAt),
			strconv.FormatBool(l.Disabled), l.Domain, l.Owner, l.Kind,
			strconv.FormatBool(l.Locked), timeCell(l.StartsAt), countCell(l.MaxClicks), countCell(l.SpentClicks), l.ExpiredURL,
			strconv.FormatBool(l.HasPassword), strconv.FormatBool(l.ForwardQuery), listCell(l.Rules), listCell(l.Split),
			l.Type, strconv.Itoa(formatVersion), string(l.Status),
		}
		for i, cell := range row {
			row[i] = sheet.EscapeFormula(cell)
		}
		return rows.Write(row) // straight into w, which csv takes for its own buffer
	}
}

// tagsCell joins tags, unless they could then not be told apart.
func tagsCell(tags []string) string {
	if slices.ContainsFunc(tags, func(tag string) bool {
		return strings.Contains(tag, tagSeparator) || strings.HasPrefix(tag, "[") || tag != sheet.Trim(tag)
	}) {
		return listCell(tags)
	}
	return strings.Join(tags, tagSeparator)
}

func listCell[T any](items []T) string {
	if len(items) == 0 {
		return ""
	}
	text, _ := json.Marshal(items) // they are plain values
	return string(text)
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func countCell(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}
