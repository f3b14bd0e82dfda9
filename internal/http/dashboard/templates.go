package dashboard

import (
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/http/page"
	"atajo/internal/service/accounts"
)

// templates has each page by the name of its file, together with all shared parts.
type templates map[string]*template.Template

func loadTemplates(functions template.FuncMap) templates {
	parts := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/parts/*.html"))
	pages, _ := fs.Glob(files, "templates/*.html")
	all := templates{}
	for _, file := range pages {
		all[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(parts.Clone()).ParseFS(files, file))
	}
	return all
}

func (d *Dashboard) functions() template.FuncMap {
	return template.FuncMap{
		"asset":    d.assets.path,
		"shortURL": d.Domains.ShortURL,
		"domain":   d.Domains.NameOf,
		"status":   d.Links.Status,
		"baseURL":  d.Domains.BaseURL,
		"name":     d.name,
		"path":     pathOf,
		"segment":  url.PathEscape,
		"number":   humanize.Comma,
		"count":    func(n int) string { return humanize.Comma(int64(n)) },
		"brief":    brief,
		"shorten":  shorten,
		"sentence": page.Sentence,
		"capital":  func(s any) string { return strings.TrimSuffix(page.Sentence(fmt.Sprint(s)), ".") },
		"pc":       func(f float64) string { return strconv.FormatFloat(f, 'f', 2, 64) + "%" },
		"bare":     func(url string) string { return strings.TrimPrefix(url, "https://") },
		"left":     func(l *link.Link) int64 { return max(0, l.Opts().MaxClicks-l.Spent) },
		"list":     func(items ...any) []any { return items },
		"devices":  visitor.Devices,
		"systems":  visitor.Systems,

		"minPassword": func() int { return accounts.MinPasswordLength },
	}
}

// brief writes a number in about four characters.
func brief(n int64) string {
	value, prefix := humanize.ComputeSI(float64(n))
	return humanize.FtoaWithDigits(value, 1) + prefix
}

func shorten(maxRunes int, s string) string {
	if runes := []rune(s); len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "…"
	}
	return s
}
