package api

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/link"
)

// humaConfig returns the configuration of huma and the general part of the OpenAPI document.
func humaConfig(version string) huma.Config {
	config := huma.DefaultConfig("Atajo", version)
	config.Info.Description = "Create and manage short links, and read their statistics."
	config.OpenAPIPath = "/api/openapi"
	config.DocsPath = "" // huma's page loads scripts from a CDN, so docsHandler takes its place.
	config.SchemasPath = ""
	config.CreateHooks = nil // The default hooks add a $schema field to every response.
	config.Transformers = []huma.Transformer{convertHumaProblem}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"bearer": {Type: "http", Scheme: "bearer"},
		"header": {Type: "apiKey", In: "header", Name: "X-Api-Key"},
	}
	config.Security = []map[string][]string{{"bearer": {}}, {"header": {}}}
	return config
}

// schemaName returns the name of a Go type's schema in the OpenAPI document. By default that is the type's own name,
// capitalized. Generated clients name their classes after the schemas, so a schema's name must never change. To rename
// a type that appears in the document, add a case here.
func schemaName(t reflect.Type, hint string) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t {
	case reflect.TypeFor[link.Variant]():
		return "Side"
	case reflect.TypeFor[currentUser]():
		return "Caller"
	default:
		return huma.DefaultSchemaNamer(t, hint)
	}
}

// schemaFor returns the schema of T. For a struct, it adds the schema to the registry and returns a reference to it.
func schemaFor[T any](schemas huma.Registry) *huma.Schema {
	const allowRef = true
	return schemas.Schema(reflect.TypeFor[T](), allowRef, "")
}
