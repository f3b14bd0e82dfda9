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
	"atajo/internal/http/reqlog"
)

var (
	//go:embed docs.html
	docsHTML string
	//go:embed docs.css
	docsCSS string
)

// docsHandler returns the handler of /api/docs, which renders the OpenAPI document as one HTML page. The page loads no
// scripts or other files.
func (a *API) docsHandler() http.HandlerFunc {
	style, securityPolicy := page.Inline(docsCSS)
	document := a.huma.OpenAPI()
	operations := operationsByTag(document)
	// The tag with the most operations, which is that of links, comes first.
	tags := slices.SortedFunc(maps.Keys(operations), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(operations[b]), len(operations[a])), cmp.Compare(a, b))
	})
	functions := template.FuncMap{"type": typeOf, "notes": notesOn, "has": slices.Contains[[]string]}
	docs := template.Must(template.New("").Funcs(functions).Parse(docsHTML))

	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", securityPolicy)
		err := docs.Execute(w, map[string]any{
			"Style":      style,
			"Info":       document.Info,
			"Base":       a.Domains.BaseURL(),
			"Tags":       tags,
			"Operations": operations,
			"Schemas":    document.Components.Schemas.Map(),
		})
		if err != nil {
			reqlog.FromContext(r.Context()).Fail(fmt.Errorf("render the reference: %w", err))
		}
	}
}

// operationsByTag groups the operations of a document. Each group is sorted by path.
func operationsByTag(document *huma.OpenAPI) map[string][]*huma.Operation {
	byTag := map[string][]*huma.Operation{}
	for _, routePath := range slices.Sorted(maps.Keys(document.Paths)) {
		item := document.Paths[routePath]
		for _, operation := range []*huma.Operation{item.Post, item.Get, item.Put, item.Patch, item.Delete} {
			if operation != nil {
				tag := operation.Tags[0]
				byTag[tag] = append(byTag[tag], operation)
			}
		}
	}
	return byTag
}

// schemaType is how the page shows the type of a value.
type schemaType struct {
	Prefix string // "array of ", or empty
	Name   string // a built-in type, such as "string"
	Ref    string // in place of Name, the name of a schema, to which the page links
}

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
	default:
		return schemaType{Name: s.Type}
	}
}

// notesOn returns the description of a parameter or field, followed by a sentence for each constraint of its schema.
// If the given description is empty, the schema's own is used.
func notesOn(description string, s *huma.Schema) string {
	notes := []string{cmp.Or(description, s.Description)}
	if len(s.Enum) > 0 {
		values := showEach(s.Enum, func(value any) string { return fmt.Sprint(value) })
		notes = append(notes, "One of: "+strings.Join(values, ", ")+".")
	}
	if s.Default != nil {
		notes = append(notes, fmt.Sprintf("Default: %v.", s.Default))
	}
	if s.Minimum != nil && s.Maximum != nil {
		notes = append(notes, fmt.Sprintf("From %.0f to %.0f.", *s.Minimum, *s.Maximum))
	}
	if maxLength := cmp.Or(s.MaxLength, s.MaxItems); maxLength != nil {
		notes = append(notes, fmt.Sprintf("At most %d long.", *maxLength))
	}
	return strings.TrimSpace(strings.Join(notes, " "))
}
