package e2e

import (
	"testing"

	"atajo/internal/testutil/servers"
)

func TestClickExportGetsItsStatusWhileClickHouseIsDown(t *testing.T) {
	t.Parallel()
	clickHouse := servers.OwnClickHouse(t)
	n := startNode(t, "--clickhouse", clickHouse.URL)
	code := n.admin.create(nil).Code
	n.visit(code).expect(302)
	n.admin.awaitClicks(code, 1)
	contains(t, "the export", n.admin.get("/api/clicks/export").expect(200).body, `"code":"`+code+`"`)

	must(t, clickHouse.Kill())
	for _, path := range []string{"", "/export?format=parquet", "/export?code=" + code} {
		n.admin.get("/api/clicks"+path).expectProblem(503, "ClickHouse")
	}
}
