package e2e

import (
	"strings"
	"testing"
)

func TestOversizedBodyIsRefusedWhetherOrNotItIsSent(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for range 4 {
		n.admin.post("/api/links", strings.Repeat("a", 8<<20)).expectProblem(413)
	}
	key := "X-Api-Key: " + n.admin.key
	n.rawRequest("POST /api/links", key, "Content-Length: 2000000").expectProblem(413)
	n.rawRequest("POST /api/links/batch", key, "Content-Length: 100000000").expectProblem(413)
	n.rawRequest("POST /api/links/batch", "Content-Length: 2000000").expectProblem(413)
}

func TestPathsThatReachNoRouteOfTheAPIGetAProblem(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.get("/api").expectProblem(404, "openapi.json")
	n.rawRequest("GET /api/links/50%").expectProblem(400)
}
