package e2e

import (
	"bufio"
	"bytes"
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
	"time"

	"atajo/internal/testutil/servers"
)

func TestScanOfRandomCodesLeavesMemoryBoundedAndRedisUnpolluted(t *testing.T) {
	t.Parallel()
	const (
		cacheBytes = 1 << 20
		// A leak of 16 bytes for each code of the public scan would exceed this.
		maxGrowth      = 12 << 20
		publicScanSize = 1_000_000
		notFoundLimit  = 300 // For each address and hour, as in the flag below.
	)
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	flags := append(redisFlags(redis.URL),
		"--rate-limit", "off", "--trusted-proxies", "127.0.0.1", "--not-found-limit", "300/h", "--cache-size", "1MiB")
	n := newNode(newStorageOn(t, servers.Postgres(t)), flags...)
	n.binary = nonRaceBinary(t)
	n.start()
	links := n.admin.createMany(20)
	// The first visit to each link must be a Redis lookup, so that any further one shows
	// an eviction. New links reach Redis in the background, and a node accepts them from
	// there only once it has caught up with the change feed, which a restart ensures.
	awaitInRedis(t, links, redis)
	n.restart()
	expectFromRedis(n, links)
	traffic := startVisits(links, n)
	heap := n.liveHeap()
	expectNothingRetained := func() {
		t.Helper()
		if size := n.metric("atajo_cache_bytes"); size > cacheBytes {
			t.Errorf("the caches hold %.0f bytes", size)
		}
		growth := n.liveHeap() - heap
		residentMiB := n.metrics()["process_resident_memory_bytes"] / (1 << 20)
		t.Logf("the heap grew by %d KiB, and %.0f MiB are resident", growth>>10, residentMiB)
		if growth > maxGrowth {
			t.Errorf("the heap grew by %d bytes", growth)
		}
		equal(t, "the keys in Redis", len(redisKeys(t, "*", redis)), len(links))
		equal(t, "lookups of links that had left the cache", n.lookups("redis"), len(links))
	}

	began := time.Now()
	statuses := n.scanRandomCodes("203.0.113.7", publicScanSize)
	t.Logf("the scan from a public address took %v: %v", time.Since(began), statuses)
	budget := notFoundLimit + int(time.Since(began)*notFoundLimit/time.Hour) // The limit refills during the scan.
	notFound := statuses[404]
	if notFound < notFoundLimit || notFound > budget || notFound+statuses[429] != publicScanSize {
		t.Errorf("want 404 for a budget of %d and then 429, got %v", budget, statuses)
	}
	// A miss costs two lookups: one for the exact code, and one for an alias in another case.
	if asked := n.lookups("database"); asked > 2*notFound {
		t.Errorf("the database was asked %d times", asked)
	}
	n.visitorFrom("203.0.113.7").get("/" + links[0].Code).expectRedirect(links[0].URL)
	expectNothingRetained()

	began = time.Now()
	equal(t, "the answers to a private address", n.scanRandomCodes("10.0.0.7", 5000), map[int]int{404: 5000})
	t.Logf("the scan from a private address took %v", time.Since(began))
	expectNothingRetained()
	traffic.stopExpecting(302)
}

// liveHeap runs the node's garbage collector, and returns the size of its heap in bytes.
func (n *node) liveHeap() int {
	n.t.Helper()
	profile, err := n.send("GET", "http://"+n.opsAddress+"/debug/pprof/heap?gc=1", nil, nil)
	must(n.t, err)
	profile.expect(200)
	return int(n.metric("go_memstats_heap_alloc_bytes"))
}

// scanRandomCodes requests random codes with the given address in X-Forwarded-For,
// pipelined on one connection. It returns the number of responses with each status.
func (n *node) scanRandomCodes(address string, count int) map[int]int {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.address)
	must(n.t, err)
	defer conn.Close()
	go writeRandomVisits(conn, address, count)

	// Read only the status lines. Under the race detector, net/http would take a minute to parse the responses.
	statuses := map[int]int{}
	answers := bufio.NewScanner(conn)
	answers.Buffer(make([]byte, 64<<10), 64<<10)
	answers.Split(nextStatus)
	for i := range count {
		if i%1000 == 0 {
			must(n.t, conn.SetReadDeadline(time.Now().Add(waitTimeout)))
		}
		if !answers.Scan() {
			n.t.Fatalf("answer %d is missing: %v", i, answers.Err())
		}
		status, _ := strconv.Atoi(answers.Text()) // A malformed status is counted as noResponse.
		statuses[status]++
	}
	return statuses
}

// writeRandomVisits writes requests for random codes. It ignores write errors,
// which the reader notices as missing responses.
func writeRandomVisits(conn net.Conn, address string, count int) {
	const (
		digits      = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		base        = uint64(len(digits))
		placeholder = "1234567"
	)
	headers := "Host: sho.example\r\nX-Forwarded-For: " + address + "\r\n\r\n"
	request := []byte("GET /" + placeholder + " HTTP/1.1\r\n" + headers)
	code := request[len("GET /"):][:len(placeholder)] // Writing to this changes the request.
	buffered := bufio.NewWriterSize(conn, 64<<10)
	for range count {
		random := rand.Uint64()
		for i := range code {
			code[i] = digits[random%base]
			random /= base
		}
		_, _ = buffered.Write(request)
	}
	_ = buffered.Flush()
}

// nextStatus is a bufio.SplitFunc that yields the code of each status line.
func nextStatus(data []byte, _ bool) (advance int, status []byte, err error) {
	if _, rest, _ := bytes.Cut(data, []byte("HTTP/1.1 ")); len(rest) >= 3 {
		return len(data) - len(rest), rest[:3], nil
	}
	return 0, nil, nil
}
