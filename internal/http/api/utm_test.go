package api_test

import (
	"strings"
	"testing"

	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestEditOfUTMChangesOnlyTheValuesThatItNames(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		path := linkPath(s.admin.create(nil).Code)
		apitest.Contains(t, "a link without values", s.admin.Get(path).Expect(200).Body, `"utm":null`)

		all := object{"source": "s", "medium": "m", "campaign": "c", "term": "t", "content": "año & más"}
		for _, step := range []struct{ send, want any }{
			{all, all},
			{object{}, all},
			{
				object{"source": " new ", "term": nil, "content": ""},
				object{"source": "new", "medium": "m", "campaign": "c"},
			},
			{nil, nil},
			{object{"term": "t"}, object{"term": "t"}},
			{object{"term": " "}, nil},
		} {
			s.admin.Patch(path, object{"utm": step.send}).Expect(200)
			s.admin.Patch(path, object{"title": "An edit of another field keeps the values"}).Expect(200)
			apitest.Equal(t, "utm", apitest.Decode[object](s.admin.Get(path))["utm"], step.want)
		}
		s.admin.Post("/api/links", object{"url": target, "reuse": true}).Expect(200) // The link is plain again.

		batched := s.admin.batch(object{"url": target, "utm": all, "reuse": true})[0]
		shown := apitest.Decode[object](s.admin.Get(linkPath(batched.Link.Code)))
		apitest.Equal[any](t, "utm of a link from a batch", shown["utm"], all)
	})
}

func TestBadUTMIsRejectedByName(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	code := s.admin.create(object{"utm": object{"term": strings.Repeat("ñ", 200)}}).Code
	for message, utm := range map[string]any{
		"utm: expected an object":             "utm_source=x",
		"utm.utm_source: is not a field":      object{"utm_source": "x"},
		"utm.source: expected a string":       object{"source": 7},
		"utm.medium: holds a line break":      object{"medium": "a\r\nb"},
		"utm.campaign: has 201 characters":    object{"campaign": strings.Repeat("ñ", 201)},
		"utm.content: expected a string, not": object{"content": []string{"a"}},
	} {
		body := object{"url": target, "utm": utm}
		s.admin.Post("/api/links", body).ExpectProblem(422, message)
		s.admin.Patch(linkPath(code), body).ExpectProblem(422, message)
		batch := s.admin.Post("/api/links/batch", object{"links": []object{body}})
		apitest.Contains(t, "the error in a batch", batch.Body, message)
	}
}

func TestOpenAPIDescribesUTMAsAnObjectOrNull(t *testing.T) {
	t.Parallel()
	type schema struct {
		Type       any
		Properties map[string]schema
	}
	s := newServer(t, servicetest.New(t))
	spec := apitest.Decode[struct {
		Components struct{ Schemas map[string]schema }
	}](s.anonymous.Get("/api/openapi.json").Expect(200))
	for _, name := range []string{"Link", "NewLink", "LinkChange"} {
		utm := spec.Components.Schemas[name].Properties["utm"]
		apitest.Equal[any](t, name+": the type", utm.Type, []any{"object", "null"})
		apitest.Equal(t, name+": the number of keys", len(utm.Properties), 5)
	}
}
