package transfer

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
)

// csvHeader names the cells that newCSVWriter writes, in the same order. There is no column for the password hash,
// because people pass spreadsheets around.
const csvHeader = "code,shortUrl,url,title,tags,clicks,createdAt,expiresAt,disabled,domain,owner,kind," +
	"locked,startsAt,maxClicks,spentClicks,expiredUrl,hasPassword,forwardQuery,rules,split,type,atajo,status,utm," +
	"ownerType,createdBy,confirm,externalId,deleteAt,forwardPath,redirectStatus\n"

// newCSVWriter writes the header to w, and returns a writer for the rows. The caller need only flush w, because
// csv.NewWriter adopts a bufio.Writer as its own buffer.
func newCSVWriter(w *bufio.Writer) lineWriter {
	_, _ = w.WriteString(csvHeader) // A bufio.Writer returns an error again from every later call.
	writer := csv.NewWriter(w)
	return func(line nativeLine) error {
		row := []string{
			line.Code,
			line.ShortURL,
			line.URL,
			line.Title,
			formatTags(line.Tags),
			strconv.FormatInt(line.Clicks, 10),
			formatOptionalTime(line.CreatedAt),
			formatOptionalTime(line.ExpiresAt),
			strconv.FormatBool(line.Disabled),
			line.Domain,
			line.Owner,
			line.Kind,
			strconv.FormatBool(line.Locked),
			formatOptionalTime(line.StartsAt),
			formatOptionalCount(line.MaxClicks),
			formatOptionalCount(line.SpentClicks),
			line.ExpiredURL,
			strconv.FormatBool(line.HasPassword),
			strconv.FormatBool(line.ForwardQuery),
			formatJSONList(line.Rules),
			formatJSONList(line.Split),
			line.Type,
			strconv.Itoa(line.formatVersion()),
			string(line.Status),
			formatUTM(line.UTM),
			line.OwnerType,
			line.CreatedBy,
			strconv.FormatBool(line.Confirm),
			line.ExternalID,
			formatOptionalTime(line.DeleteAt),
			strconv.FormatBool(line.ForwardPath),
			formatOptionalCount(int64(line.RedirectStatus)),
		}
		for i, cell := range row {
			row[i] = sheet.EscapeFormula(cell)
		}
		return writer.Write(row)
	}
}

// formatTags joins tags with nativeTagSeparator. If splitList could not restore them from that, it returns a JSON
// array instead.
func formatTags(tags []string) string {
	needsJSON := func(tag string) bool {
		return strings.Contains(tag, nativeTagSeparator) || strings.HasPrefix(tag, "[") || tag != sheet.Trim(tag)
	}
	if slices.ContainsFunc(tags, needsJSON) {
		return formatJSONList(tags)
	}
	return strings.Join(tags, nativeTagSeparator)
}

func formatJSONList[T any](items []T) string {
	if len(items) == 0 {
		return ""
	}
	text, _ := json.Marshal(items) // Tags, rules and variants hold only strings and numbers, so this cannot fail.
	return string(text)
}

func formatUTM(utm link.UTM) string {
	if utm.IsZero() {
		return ""
	}
	text, _ := json.Marshal(utm) // It holds only strings, so this cannot fail.
	return string(text)
}

func formatOptionalTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339Nano)
}

func formatOptionalCount(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}
