//go:build linux

package scenarios

// Targets for redirects.
const (
	// minRedirectRatio is the least rate of redirects, as a fraction of nginx's.
	minRedirectRatio = 0.8
	// maxP99Millis bounds the p99 latency of a redirect.
	maxP99Millis = 20
	// maxMemoryMiB bounds the server's peak resident memory.
	maxMemoryMiB = 300
	// maxClickDelaySeconds bounds the time from a click until it shows in its link's statistics.
	maxClickDelaySeconds = 5
	// peakRedirectRate is the number of redirects a second that Atajo plans for.
	peakRedirectRate = 40_000
)

// Targets for creates and imports.
const (
	// minCreateRatio is the least rate of creates, as a multiple of the rate of single-row commits.
	minCreateRatio = 1.5
	// peakCreateRate is the number of creates a second that Atajo plans for.
	peakCreateRate = 400
	// minImportRatio is the least rate of an import, as a fraction of the rate of bare inserts.
	minImportRatio = 0.5
	// maxImportMemoryRatio bounds an import's peak memory, as a multiple of the peak for a tenth of the rows.
	maxImportMemoryRatio = 1.25
)

// Targets for a cluster.
const (
	// maxHungP99Ratio bounds the p99 while a service hangs, as a multiple of the p99 of a healthy cluster.
	maxHungP99Ratio = 2
	// maxRedisPropagationMillis bounds the p99 of the time from the acknowledgement of a disable until a node with
	// Redis answers 404.
	maxRedisPropagationMillis = 50
	// maxPolledPropagationMillis is the same bound for a node without Redis.
	maxPolledPropagationMillis = 250
)

// Targets for a growing database.
const (
	// maxGrowthRatio bounds a cost at one size, as a multiple of the cost at the size before.
	maxGrowthRatio = 2
	// scannableLinks is the size up to which a scan must finish. Above it, a scan may end at its deadline.
	scannableLinks = 1_000_000
)
