package dashboard

import (
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/http/page"
	"atajo/internal/service/accounts"
	"atajo/internal/service/blocks"
)

//go:embed templates
var templateFiles embed.FS

// templates holds each page under the name of its file, without ".html". Every page defines "title" and "main", so
// each is a separate template set, with its own copy of the shared templates in templates/parts. Making all
// those copies would take an eighth of a server's start, so a page is parsed when it is first shown.
type templates map[string]func() *template.Template

// loadTemplates returns the embedded templates. Parsing one that is malformed panics, and a test shows every page.
func loadTemplates(funcs template.FuncMap) templates {
	shared := sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(funcs).ParseFS(templateFiles, "templates/parts/*.html"))
	})
	files, _ := fs.Glob(templateFiles, "templates/*.html") // Glob fails only for a malformed pattern.
	pages := templates{}
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ".html")
		pages[name] = sync.OnceValue(func() *template.Template {
			set := template.Must(shared().Clone())
			return template.Must(set.ParseFS(templateFiles, file))
		})
	}
	return pages
}

// templateFuncs returns the functions that templates may call. Those that depend on the request are methods of view.
func (d *Dashboard) templateFuncs() template.FuncMap {
	return template.FuncMap{
		// Links.
		"shortURL":       d.Domains.ShortURL,
		"domainName":     d.domainName,
		"displayDomain":  link.DisplayHost,
		"escapeCode":     link.EscapeCode,
		"linkName":       d.linkName,
		"linkPath":       linkPath,
		"linkStatus":     d.Links.Status,
		"destinationsOf": destinationsOf,
		"clicksLeft":     func(l *link.Link) int64 { return max(0, l.Opts().MaxClicks-l.Spent) },

		// Owners.
		"teamPath":    teamPath,
		"memberPath":  memberPath,
		"withArticle": withArticle,
		"withOwner":   withOwner,

		// Accounts.
		"describeTransfer": describeTransfer,

		// Blocks.
		"blockPath":     blockPath,
		"blocklistPath": blocklistPath,
		"blocklistSize": blocks.DescribeSize,
		"isBlocked":     d.Blocks.Stops,
		"widerBlocks":   d.Blocks.Wider,

		// Numbers.
		"formatInt64": humanize.Comma,
		"formatInt":   func(n int) string { return humanize.Comma(int64(n)) },
		"abbreviate":  abbreviate,
		"percent":     func(f float64) string { return strconv.FormatFloat(f, 'f', 2, 64) + "%" },

		// Text.
		"initial":       initial,
		"truncate":      truncate,
		"shortenTarget": shortenTarget,
		"sentence":      page.Sentence,
		"capitalize":    func(s any) string { return strings.TrimSuffix(page.Sentence(fmt.Sprint(s)), ".") },
		"pathEscape":    url.PathEscape,

		// Values that are the same on every page.
		"asset":             d.assets.url,
		"baseURL":           d.Domains.BaseURL,
		"devices":           visitor.Devices,
		"systems":           visitor.Systems,
		"maxFileBytes":      func() int { return maxFileBytes },
		"minPasswordLength": func() int { return accounts.MinPasswordLength },

		// list builds a slice, to range over or to pass several arguments to a template.
		"list": func(items ...any) []any { return items },
	}
}

// abbreviate formats a number in about four characters, such as "1.5k".
func abbreviate(n int64) string {
	value, prefix := humanize.ComputeSI(float64(n))
	if prefix == "G" {
		prefix = "B" // Counts come in billions, not in gigas.
	}
	return humanize.FtoaWithDigits(value, 1) + prefix
}

// truncate cuts s to maxRunes characters, and appends an ellipsis if it was longer.
func truncate(maxRunes int, s string) string {
	runes := []rune(s)
	if len(runes) <= maxRunes {
		return s
	}
	return string(runes[:maxRunes]) + "…"
}
