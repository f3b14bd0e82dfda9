// Package e2e tests Atajo from the outside. It builds the real binary, runs it as
// a process, and uses it over HTTP, in a browser and on the command line.
//
// # Running tests
//
// Run one test by name, from the root of the repository:
//
//	go test ./e2e -run TestNearMissesFindTheLink
//
// Most tests use SQLite and need nothing else. Those that need PostgreSQL, Redis,
// Kafka or a program such as Chromium skip themselves when it is missing, or fail
// if CI=true. To give a test the servers:
//
//	scripts/services with go test ./e2e -run TestColdNodeFillsFromRedis
//
// TestOnPostgreSQL repeats the tests that depend on the database. Its subtests
// have their names without the "Test" prefix:
//
//	scripts/services with go test ./e2e -run TestOnPostgreSQL/NearMissesFindTheLink
//
// "make test" installs what is missing and runs everything. Two long tests are
// behind build tags: "make soak" runs the one tagged soak, and "make fuzz" the one
// tagged fuzzapi.
//
// # Layout
//
// main_test.go builds the binary once. The files named harness_*_test.go hold the
// shared helpers, and every other file tests one topic.
//
//	harness_assert     equal, contains, must and eventually
//	harness_fixtures   target URLs, user agents and link options
//	harness_process    process: one run of the binary, and its output
//	harness_storage    storage: a node's data folder and database
//	harness_node       node: a server that can be stopped, killed and restarted
//	harness_cluster    cluster and nodePair: several nodes on one database
//	harness_release    the first release, built from git history
//	harness_redis      waits for what nodes do with Redis
//	harness_kafka      clickTopic: a Kafka topic for one test
//	harness_http       client and response: requests, and assertions on them
//	harness_api        the JSON API's types, and shortcuts for its routes
//	harness_dashboard  htmlBrowser and htmlPage: the dashboard without JavaScript
//	harness_chromium   browserTab: the dashboard in headless Chromium
//	harness_load       concurrent requests and background load
//	harness_overload   raw connections and resource limits, on Linux
//
// # Writing a test
//
// Each test starts its own servers on free ports, so tests run in parallel:
//
//	func TestDisabledLinkIsNotFound(t *testing.T) {
//		t.Parallel()
//		n := startNode(t)
//		code := n.admin.create(nil).Code
//		n.visit(code).expectRedirect(target)
//		n.admin.edit(code, object{"disabled": true})
//		n.visit(code).expect(404)
//	}
//
// Helpers fail the test themselves instead of returning errors. Those named
// expect... assert at once, and those named await... poll until a condition holds.
// Most may be called only from the test's goroutine; other goroutines use those
// named try..., which return an error. Processes are killed when their test ends,
// and a failed test prints their logs.
package e2e
