package api_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

// Generated clients name their classes after the schemas, and their methods after the operations. Add to these lists,
// but never change a name in them. If a Go type has been renamed, give its schema the old name in schemaName.
func TestOpenAPIKeepsTheNamesThatGeneratedClientsUse(t *testing.T) {
	t.Parallel()
	schemas := []string{
		"Batch", "BatchResult", "BatchResults", "BlockedHost", "Bucket", "Caller", "Click", "ClickList",
		"ClickFeed",
		"BulkChange", "BulkError", "BulkFilter", "BulkResult", "TagChange",
		"ListMaker", "Maker", "MakerAllowance", "MakerResult", "MakerStop",
		"ListMiss", "Miss",
		"BlockMatch", "BlockedURL", "Blocklist", "LineError", "ListBlockedURL", "ListBlocklist", "NewBlockedURL",
		"AbuseReport", "ListAbuseReport", "ReportChange", "ReportOutcome",
		"Column", "Conditions", "Count",
		"AuditEntry", "FieldChange", "LinkVersion", "ListAuditEntry", "ListLinkVersion", "Revert",
		"Domain", "DomainFields", "ErrorDetail", "ErrorModel", "Key", "Link", "LinkChange", "ListBlockedHost",
		"ListDomain", "ListKey", "ListLink", "ListTag", "ListUser", "NewBlock", "NewDomain", "NewKey", "NewLink",
		"NewUser", "Note", "Preview", "PreviousTotals", "Report", "Rule", "Side", "Statistics", "Tag", "TopLink",
		"User", "UserChange",
		"ListMember", "ListTeam", "Member", "MemberChange", "Membership", "Team", "TeamName",
		"Delivery", "ListDelivery", "ListWebhook", "NewWebhook", "Webhook", "WebhookChange",
		"NewTransfer", "Transfer",
		"ListShare", "NewShare", "Share",
		"Identity",
		"Certificate", "ListCertificate",
	}
	operationIDs := []string{
		"blockHost", "createDomain", "createKey", "createLink", "createLinks", "createUser", "deleteDomain",
		"deleteKey", "deleteLink", "deleteUser", "editDomain", "editLink", "editUser", "eraseLinkClicks",
		"exportClicks", "exportLinks", "getCaller",
		"getClickFeed",
		"changeLinks", "deleteTag", "renameTag",
		"allowMaker", "getMaker", "listMakers", "stopMaker",
		"listMisses",
		"listCertificates", "retryCertificate",
		"blockUrl", "listBlockedUrls", "unblockUrl",
		"deleteBlocklist", "getBlocklist", "listBlocklists", "loadBlocklist",
		"editReport", "getReport", "listReports",
		"exportLinkStats", "exportStats",
		"listAuditEntries", "listLinkVersions", "revertLink",
		"getDomain", "getLink", "getLinkQR", "getLinkStats", "getStats", "getUser", "importLinks",
		"listBlockedHosts", "listClicks", "listDomains", "listKeys", "listLinkClicks",
		"listLinks", "listTags", "listUsers", "unblockHost",
		"createTeam", "deleteTeam", "editTeam", "getTeam", "listMembers", "listTeams", "removeMember", "setMember",
		"createWebhook", "deleteWebhook", "editWebhook", "getWebhook", "listWebhookDeliveries", "listWebhooks",
		"testWebhook",
		"createShare", "deleteShare", "listShares",
		"transferTeamLinks", "transferUserLinks",
		"linkIdentity", "unlinkIdentity",
	}
	slices.Sort(schemas)
	slices.Sort(operationIDs)

	s := newServer(t, servicetest.New(t))
	spec := apitest.Decode[struct {
		Paths      map[string]map[string]struct{ OperationID string }
		Components struct{ Schemas object }
	}](s.anonymous.Get("/api/openapi.json").Expect(200))
	apitest.Equal(t, "the schemas", slices.Sorted(maps.Keys(spec.Components.Schemas)), schemas)

	var ids []string
	for _, operations := range spec.Paths {
		for _, operation := range operations {
			ids = append(ids, operation.OperationID)
		}
	}
	slices.Sort(ids)
	apitest.Equal(t, "the operation IDs", ids, operationIDs)
}

func TestOpenAPIDescribesEveryRoute(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	r := s.anonymous.Get("/api/openapi.json").Expect(200)
	spec := apitest.Decode[struct {
		OpenAPI string
		Paths   map[string]map[string]struct {
			RequestBody object
			Responses   object
		}
		Components struct{ Schemas object }
	}](r)
	apitest.Contains(t, "the version", spec.OpenAPI, "3.1.")

	var described []string
	for path, operations := range spec.Paths {
		for method := range operations {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	for _, route := range routes() {
		method, path, _ := strings.Cut(route.pattern, " ")
		operation := spec.Paths[path][strings.ToLower(method)]
		success := operation.Responses[fmt.Sprint(route.status)]
		apitest.Equal(t, route.pattern+" describes its success", success != nil, true)
		apitest.Equal(t, route.pattern+" describes a body", operation.RequestBody != nil, route.body != nil)
		described = slices.DeleteFunc(described, func(pattern string) bool { return pattern == route.pattern })
	}
	if len(described) > 0 {
		t.Errorf("routes() lacks %v", described)
	}
	for _, ref := range regexp.MustCompile(`"#/components/schemas/([^"]+)"`).FindAllStringSubmatch(r.Body, -1) {
		apitest.Equal(t, "the schema "+ref[1]+" exists", spec.Components.Schemas[ref[1]] != nil, true)
	}
}

func TestDocsPageNamesEveryRouteAndLoadsNoResources(t *testing.T) {
	t.Parallel()
	r := newServer(t, servicetest.New(t)).anonymous.Get("/api/docs").Expect(200)
	r.ExpectHeader("Content-Type", "text/html; charset=utf-8")
	page, err := goquery.NewDocumentFromReader(strings.NewReader(r.Body))
	servicetest.Check(t, err)
	for _, route := range routes() {
		apitest.Contains(t, "the routes", page.Find("summary").Text(), route.pattern+" ")
	}
	apitest.Equal(t, "elements that load something", page.Find("[src], link, script, object").Length(), 0)
	apitest.Contains(t, "the policy", r.Header.Get("Content-Security-Policy"), "default-src 'none'")
	for _, a := range page.Find(`a[href^="#"]`).EachIter() {
		id := a.AttrOr("href", "")[1:]
		apitest.Equal(t, "elements with the ID "+id, page.Find(`[id="`+id+`"]`).Length(), 1)
	}
}
