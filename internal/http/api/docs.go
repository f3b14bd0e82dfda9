package api

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/http/page"
)

var (
	//go:embed docs.html
	docsPage string
	//go:embed docs.css
	docsStyle string
)

// docs returns the handler of a page that shows the OpenAPI description, and
// loads nothing else.
func (a *API) docs() http.HandlerFunc {
	style, securityPolicy := page.Inline(docsStyle)
	spec := a.huma.OpenAPI()
	groups := map[string][]*huma.Operation{} // by tag
	for _, route := range slices.Sorted(maps.Keys(spec.Paths)) {
		item := spec.Paths[route]
		for _, op := range []*huma.Operation{item.Post, item.Get, item.Patch, item.Delete} {
			if op != nil {
				groups[op.Tags[0]] = append(groups[op.Tags[0]], op)
			}
		}
	}
	tags := slices.SortedFunc(maps.Keys(groups), func(a, b string) int { // the largest group, that of links, first
		return cmp.Or(len(groups[b])-len(groups[a]), cmp.Compare(a, b))
	})
	docs := template.Must(template.New("").Funcs(template.FuncMap{
		"type": typeOf, "notes": notesOn, "has": slices.Contains[[]string],
	}).Parse(docsPage))

	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", securityPolicy)
		err := docs.Execute(w, map[string]any{
			"Style": style, "Info": spec.Info, "Base": a.Domains.BaseURL(), "Tags": tags, "Groups": groups, "Schemas": spec.Components.Schemas.Map(),
		})
		if err != nil {
			a.Log.Error("the API's page failed", "error", err)
		}
	}
}

// schemaType is a schema's type in words, or the name of the schema that has it.
type schemaType struct{ Prefix, Name, Ref string }

func typeOf(s *huma.Schema) schemaType {
	switch {
	case s == nil:
		return schemaType{}
	case s.Ref != "":
		return schemaType{Ref: path.Base(s.Ref)}
	case s.Items != nil:
		item := typeOf(s.Items)
		item.Prefix = "array of "
		return item
	case s.Format == "date-time":
		return schemaType{Name: "time"}
	}
	return schemaType{Name: s.Type}
}

func notesOn(description string, s *huma.Schema) string {
	notes := []string{cmp.Or(description, s.Description)}
	if len(s.Enum) > 0 {
		notes = append(notes, "One of: "+strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", ", ")+".")
	}
	if s.Default != nil {
		notes = append(notes, fmt.Sprintf("Default: %v.", s.Default))
	}
	if s.Minimum != nil && s.Maximum != nil {
		notes = append(notes, fmt.Sprintf("From %.0f to %.0f.", *s.Minimum, *s.Maximum))
	}
	if most := cmp.Or(s.MaxLength, s.MaxItems); most != nil {
		notes = append(notes, fmt.Sprintf("At most %d long.", *most))
	}
	return strings.TrimSpace(strings.Join(notes, " "))
}
