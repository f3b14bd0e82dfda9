package e2e

import "testing"

func TestRepeatedSchemeIsRejectedInEveryTarget(t *testing.T) {
	t.Parallel()
	n := startNode(t, countryFlags()...)
	const url = "https://https://example.com"
	code := n.admin.create(nil).Code
	for field, fields := range inEachTargetField(url) {
		n.admin.expectInvalid(code, fields, field+":", "second scheme", "https://example.com")
	}
	for _, field := range []string{"rootUrl", "notFoundUrl"} {
		n.admin.post("/api/domains", object{"name": "go.example", field: url}).
			expectProblem(422, field, "second scheme")
	}
}
