//go:build linux

package scenarios

// Targets for redirects.
const (
	// minKeepAliveRatio is the least rate of redirects over keep-alive connections, as a multiple of nginx's. The
	// click log is on.
	minKeepAliveRatio = 1
	// minReconnectRatio is the least rate with a new connection for each redirect, as a fraction of nginx's. Both rates
	// go by CPU time.
	minReconnectRatio = 0.9
	// minTLSRatio is the least rate of redirects over keep-alive connections with TLS, as a fraction of nginx's.
	minTLSRatio = 0.9
	// minMixedRatio is the least rate of visits mixed with API calls, as a multiple of a release's.
	minMixedRatio = 1
	// maxP99Millis bounds the p99 latency of a redirect.
	maxP99Millis = 20
	// maxKeepAliveP99Millis is the tighter bound for keep-alive connections at the highest rate.
	maxKeepAliveP99Millis = 10
	// maxMemoryMiB bounds the server's peak resident memory.
	maxMemoryMiB = 250
	// maxClickDelaySeconds bounds the time from a click until it shows in its link's statistics.
	maxClickDelaySeconds = 5
	// peakRedirectRate is the number of redirects a second that Atajo plans for.
	peakRedirectRate = 40_000
	// coldRedirectRate is the number of redirects a second that Atajo must carry right after a start.
	coldRedirectRate = 20_000
	// sparseRedirectRate is the number of redirects a second that Atajo must carry when most visits miss its cache.
	sparseRedirectRate = 10_000
)

// Targets for creates and imports.
const (
	// minCreateRatio is the least rate of creates, as a multiple of the rate of single-row commits.
	minCreateRatio = 1.5
	// peakCreateRate is the number of creates a second that Atajo plans for.
	peakCreateRate = 400
	// maxCreateP99Millis bounds the p99 latency of a create under the peak load.
	maxCreateP99Millis = 100
	// minImportRatio is the least rate of an import, as a fraction of the rate of bare inserts.
	minImportRatio = 0.5
	// maxImportMemoryRatio bounds an import's peak memory, as a multiple of the peak for a tenth of the rows.
	maxImportMemoryRatio = 1.25
)

// Targets for the click log.
const (
	// maxClickBytes bounds the disk space of a single click.
	maxClickBytes = 40
	// maxLinkQueryMillis bounds a filtered query of a link with a million clicks.
	maxLinkQueryMillis = 500
	// maxCrowdedQueryRatio bounds that query among ten times as many other clicks, as a multiple of its time without
	// them. It is to be no slower, and the margin is for noise.
	maxCrowdedQueryRatio = 1.1
	// maxOverviewQueryMillis and maxOverviewQueryMiB bound a filtered query of all those clicks.
	maxOverviewQueryMillis = 5000
	maxOverviewQueryMiB    = 200
	// maxExportMemoryRatio bounds an export's peak memory, as a multiple of the peak for a tenth of the clicks.
	maxExportMemoryRatio = 1.25
	// minShippingRate is the least number of clicks that a node ships to ClickHouse in a second.
	minShippingRate = 40_000
)

// Targets for a cluster.
const (
	// minNodeRatio is the least rate of a node's redirects over keep-alive connections, as a multiple of nginx's.
	minNodeRatio = 1
	// minRedisTierRatio is the least rate of redirects that Redis answers, as a fraction of the local cache's rate.
	minRedisTierRatio = 0.6
	// minPostgresTierRatio is the same fraction for redirects that PostgreSQL answers.
	minPostgresTierRatio = 0.4
	// maxHungP99Ratio bounds the p99 while a service hangs, as a multiple of the p99 of a healthy cluster.
	maxHungP99Ratio = 2
	// maxRedisPropagationMillis bounds the p99 of the time from the acknowledgement of a disable until a node with
	// Redis answers 404.
	maxRedisPropagationMillis = 50
	// maxPolledPropagationMillis is the same bound for a node without Redis.
	maxPolledPropagationMillis = 250
)

// Targets for a long blocklist.
const (
	// maxListLoadSeconds bounds the time from the start of an upload until the list stops visits on every node.
	maxListLoadSeconds = 30
	// maxListGrowthRatio bounds that time, as a multiple of the time for a tenth of the entries. Growth in step gives
	// 10 and quadratic growth 100. The margin is for noise and for deeper indexes.
	maxListGrowthRatio = 15
	// maxListMiB bounds the resident memory that the list adds to a node.
	maxListMiB = 50
	// maxBlockMillis bounds the time from the sending of one more block until it stops a visit on every node.
	maxBlockMillis = 250
	// minListedRedirectRatio is the least rate of redirects with the list, as a fraction of the rate without.
	minListedRedirectRatio = 0.95
)

// Targets for a growing database.
const (
	// maxGrowthRatio bounds a cost at one size, as a multiple of the cost at the size before.
	maxGrowthRatio = 2
	// maxSearchMillis bounds a search, and the first page by clicks, at the largest size.
	maxSearchMillis = 100
	// maxSearchGrowthRatio bounds the same, as a multiple of the time at the smallest size.
	maxSearchGrowthRatio = 3
	// scannableLinks is the size up to which a scan must finish. Above it, a scan may end at its deadline.
	scannableLinks = 1_000_000
)

// Targets for teams, and for what new features may cost.
const (
	// maxTeamListRatio bounds the time for a page of a team's links, as a multiple of that for a user's. It is to cost
	// the same, and the margin is for noise.
	maxTeamListRatio = 1.1
	// minKeyedCreateRatio is the least rate of creates with an idempotency key, as a fraction of those without.
	minKeyedCreateRatio = 0.8
	// minEarlierCreateRatio is the least rate of creates, as a fraction of an earlier program's.
	minEarlierCreateRatio = 0.9
	// minEarlierRedirectRatio is the same for redirects. They are to be no slower, and the margin is for noise.
	minEarlierRedirectRatio = 0.95
)

// maxFollowerDelaySeconds bounds the time from a click until it is in the feed or at a webhook, under the peak load.
const maxFollowerDelaySeconds = 3
