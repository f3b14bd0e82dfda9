package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/mattn/go-isatty"
)

// maxURLColumnWidth is the width at which a URL in a table is truncated.
const maxURLColumnWidth = 60

type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON, as the API does."`
}

func (f jsonFlag) printer(c console) printer { return printer{stdout: c.stdout, asJSON: f.JSON} }

// jsonObject is the JSON form of a result for which the API has no type.
type jsonObject map[string]any

// printer prints a command's result, either as text for a person or as JSON for a script.
type printer struct {
	stdout io.Writer
	asJSON bool
}

// printResult prints value if --json is set. Otherwise it prints the formatted text and a newline.
func (p printer) printResult(value any, format string, args ...any) error {
	if !p.asJSON {
		_, err := fmt.Fprintf(p.stdout, format+"\n", args...)
		return err
	}
	encoder := json.NewEncoder(p.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printList prints a complete list, as the API's JSON or as a table. toAPI converts an item to the API's type, and
// header and row are as for formatTable.
func printList[Item, APIItem any](
	p printer, items []Item, toAPI func(Item) APIItem, header string, row func(APIItem) string,
) error {
	apiItems := make([]APIItem, len(items)) // An empty list must be [] in JSON, and not null.
	for i, item := range items {
		apiItems[i] = toAPI(item)
	}
	return p.printResult(jsonObject{"items": apiItems}, "%s", formatTable(apiItems, header, row))
}

// printPage prints one page of a list, and then how to get the next one, unless nextCursor is empty.
func (p printer) printPage(c console, list any, text, nextCursor string) error {
	err := p.printResult(list, "%s", text)
	if err == nil && !p.asJSON { // The JSON form holds the cursor itself.
		printNextCursor(c, nextCursor)
	}
	return err
}

func printNextCursor(c console, cursor string) {
	if cursor != "" {
		fmt.Fprintln(c.stderr, "There are more; add --cursor", cursor)
	}
}

// formatTable returns a table with aligned columns and no final newline. The header, and the line that row returns for
// each item, have tabs between their cells.
func formatTable[Item any](items []Item, header string, row func(Item) string) string {
	const columnGap = 2
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, columnGap, ' ', 0)
	fmt.Fprintln(w, header)
	for _, item := range items {
		fmt.Fprintln(w, row(item))
	}
	_ = w.Flush() // Writing to a strings.Builder never fails.
	return strings.TrimSuffix(table.String(), "\n")
}

// truncate shortens text to width columns, of which the last is an ellipsis. It counts bytes, so the text must be
// ASCII, as a link's target is.
func truncate(text string, width int) string {
	if len(text) <= width {
		return text
	}
	return text[:width-1] + "…"
}

// collapseSpace trims text, and replaces each run of white space in it with one space.
func collapseSpace(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}
