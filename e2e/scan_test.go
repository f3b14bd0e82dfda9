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
		// A leak of 16 bytes for each code of the larger scan would exceed this.
		maxGrowth = 12 << 20
	)
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	n := newNode(storageOn(t, servers.Postgres(t)), append(patientRedis(redis.URL),
		"--rate-limit", "off", "--trusted-proxies", "127.0.0.1", "--not-found-limit", "300/h", "--cache-size", "1MiB")...)
	n.program = fastProgram(t)
	n.start()
	links := n.admin.createMany(20)
	n.visitAll(links)
	awaitShared(t, links, redis)
	steady := startVisits(links, n)
	heap := n.liveHeap()
	expectNoTrace := func() {
		t.Helper()
		if size := n.metric("atajo_cache_bytes"); size > cacheBytes {
			t.Errorf("the caches hold %.0f bytes", size)
		}
		growth := n.liveHeap() - heap
		t.Logf("the heap grew by %d KiB, and %.0f MiB are resident", growth>>10, n.metrics()["process_resident_memory_bytes"]/(1<<20))
		if growth > maxGrowth {
			t.Errorf("the heap grew by %d bytes", growth)
		}
		equal(t, "the keys in Redis", len(redisKeys(t, "*", redis)), len(links))
		equal(t, "look-ups of links that had left the cache", n.lookups("redis"), len(links))
	}

	began := time.Now()
	statuses := n.scan("203.0.113.7", 1_000_000)
	t.Logf("the scan from a public address took %v: %v", time.Since(began), statuses)
	if budget := 300 + int(time.Since(began)*300/time.Hour); statuses[404] < 300 || statuses[404] > budget || statuses[404]+statuses[429] != 1_000_000 {
		t.Errorf("want 404 for a budget of %d and then 429, got %v", budget, statuses)
	}
	if asked := n.lookups("database"); asked > 2*statuses[404] { // each code, and an alias like it
		t.Errorf("the database was asked %d times", asked)
	}
	n.visitor().with("X-Forwarded-For", "203.0.113.7").get("/" + links[0].Code).leadsTo(links[0].URL)
	expectNoTrace()

	began = time.Now()
	equal(t, "the answers to a private address", n.scan("10.0.0.7", 5000), map[int]int{404: 5000})
	t.Logf("the scan from a private address took %v", time.Since(began))
	expectNoTrace()
	steady.stopExpecting(302)
}

// liveHeap returns the bytes that the node holds after collecting its garbage.
func (n *node) liveHeap() int {
	n.t.Helper()
	profile, err := n.send("GET", "http://"+n.opsAddress+"/debug/pprof/heap?gc=1", nil, nil)
	must(n.t, err)
	profile.is(200)
	return int(n.metric("go_memstats_heap_alloc_bytes"))
}

// scan asks for random codes on behalf of an address, without waiting for one
// answer before the next request. It returns the answers by status.
func (n *node) scan(address string, count int) map[int]int {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.address)
	must(n.t, err)
	defer conn.Close()
	go func() {
		const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
		request := []byte("GET /1234567 HTTP/1.1\r\nHost: sho.example\r\nX-Forwarded-For: " + address + "\r\n\r\n")
		requests, code := bufio.NewWriterSize(conn, 64<<10), request[len("GET /"):][:7]
		for range count {
			for i, random := 0, rand.Uint64(); i < len(code); i, random = i+1, random/62 {
				code[i] = digits[random%62]
			}
			_, _ = requests.Write(request) // after a failure the reader misses an answer
		}
		_ = requests.Flush()
	}()

	// Under the race detector, net/http would take a minute to read the answers.
	statuses, answers := map[int]int{}, bufio.NewScanner(conn)
	answers.Buffer(make([]byte, 64<<10), 64<<10)
	answers.Split(nextStatus)
	for i := range count {
		if i%1000 == 0 {
			must(n.t, conn.SetReadDeadline(time.Now().Add(patience)))
		}
		if !answers.Scan() {
			n.t.Fatalf("answer %d is missing: %v", i, answers.Err())
		}
		status, _ := strconv.Atoi(answers.Text()) // or else noAnswer
		statuses[status]++
	}
	return statuses
}

// nextStatus is a bufio.SplitFunc that yields the code of each status line.
func nextStatus(data []byte, _ bool) (advance int, status []byte, err error) {
	if _, rest, _ := bytes.Cut(data, []byte("HTTP/1.1 ")); len(rest) >= 3 {
		return len(data) - len(rest), rest[:3], nil
	}
	return 0, nil, nil
}
