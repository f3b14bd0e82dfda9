package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"atajo/internal/testutil/servers"
)

// commitTriggers lets a test observe and pause a worker. The table "offered" gets
// the ID of every batch that a committed transaction tried to insert, whether it
// was new or a duplicate. The COMMIT of such a transaction waits while another
// session holds advisory lock 1.
const commitTriggers = `
	CREATE TABLE offered (id bytea);
	CREATE FUNCTION list_batch() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN INSERT INTO offered VALUES (NEW.id); RETURN NEW; END';
	CREATE TRIGGER list_batch BEFORE INSERT ON click_batches FOR EACH ROW EXECUTE FUNCTION list_batch();
	CREATE FUNCTION hold_commit() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0 AS
		'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
CREATE CONSTRAINT TRIGGER hold_commit AFTER INSERT ON offered INITIALLY DEFERRED
		FOR EACH ROW EXECUTE FUNCTION hold_commit()`

func TestWorkerKilledBeforeItsOffsetCommitCountsClicksOnce(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	c := newCluster(t, servers.Postgres(t), append(topic.flags(), "--no-consume")...)
	nodes := c.startNodes(2)
	admin := nodes[0].admin
	db := nodes[0].storage.openDB()
	count := func(query string, args ...any) (n int) {
		t.Helper()
		must(t, db.QueryRow(query, args...).Scan(&n))
		return n
	}
	startWorker := func() *process {
		return startCommand(t, slices.Concat([]string{"worker"}, newStorageOn(t, c.database).flags(), topic.flags())...)
	}

	nodes[0].storage.exec(commitTriggers)
	hold, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = hold.Exec(`SELECT pg_advisory_xact_lock(1)`)
	must(t, err)
	traffic := startVisits(admin.createMany(10), nodes...)
	topic.awaitMessages(4)

	// Kill the worker after it has sent its COMMIT, but before it can receive the result.
	worker := startWorker()
	eventually(t, "the worker commits", func() bool {
		return count(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event = 'advisory' AND query ILIKE 'commit%'`) > 0
	})
	must(t, worker.cmd.Process.Kill())
	worker.wait()
	equal(t, "clicks before the transaction ends", admin.allClicks(), 0)
	must(t, hold.Rollback())
	eventually(t, "the dead worker's clicks are stored", func() bool { return admin.allClicks() > 0 })
	_, committed := topic.offsets()
	equal(t, "committed offsets", committed, 0)

	// The next worker must receive the same batches again, and not count them twice.
	_, err = db.Exec(`CREATE TABLE first_round AS SELECT id, count(*) AS times FROM offered GROUP BY id`)
	must(t, err)
	worker = startWorker()
	admin.awaitMoreClicks()
	topic.expectExactCounts(nodes, traffic.stopExpecting(302))
	notRedelivered := count(`SELECT count(*) FROM first_round f
		WHERE (SELECT count(*) FROM offered o WHERE o.id = f.id) <= f.times`)
	equal(t, "batches of the dead worker that were not redelivered", notRedelivered, 0)

	must(t, worker.cmd.Process.Signal(syscall.SIGTERM))
	contains(t, "the worker's start-up banner", worker.expectSuccess(), topic.name)
}

func TestMalformedAndForeignBatchesAreDeadLettered(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	n := newCluster(t, servers.Postgres(t), topic.flags()...).start()
	links := n.admin.createMany(3)

	// The other installation's links have the same IDs, so its clicks would be miscounted if they were accepted.
	otherInstallation := startNode(t, append(topic.flags(), "--no-consume")...)
	otherInstallation.visitAll(otherInstallation.admin.createMany(3))
	topic.awaitMessages(1)
	otherInstallation.stop()
	foreign, _ := topic.offsets()

	traffic := startVisits(links, n)
	n.admin.awaitMoreClicks()
	var malformed []*kgo.Record
	for _, value := range [][]byte{
		nil,
		{},
		{1},
		[]byte(`{"hello": "warehouse"}`),
		bytes.Repeat([]byte{0xff}, 900_000),
		bytes.Repeat([]byte{1}, 100),
	} {
		malformed = append(malformed, &kgo.Record{Key: []byte("key"), Value: value})
	}
	topic.produce(malformed...)
	// Wait until each partition has a valid batch after its malformed messages.
	messages, _ := topic.offsets()
	topic.awaitMessages(messages + int64(len(malformed)))
	topic.expectExactCounts([]*node{n}, traffic.stopExpecting(302))

	// A rebalance may redeliver a message, which is then dead-lettered again.
	counted := int(n.metric("atajo_click_batches_set_aside_total"))
	if want := int(foreign) + len(malformed); counted < want {
		t.Errorf("%d messages were dead-lettered; want %d", counted, want)
	}
	files, err := os.ReadDir(filepath.Join(n.storage.spoolDir(), "aside"))
	must(t, err)
	equal(t, "dead-letter files", len(files), counted)
	n.stop() // This flushes the log.
	contains(t, "the log", n.stderr.String(), "another installation", "cannot be decoded")
}

func TestSQLiteNodeUsesKafkaAndRedis(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	n := startNode(t, slices.Concat(topic.flags(), redisFlags(redis.URL))...)
	links := n.admin.createMany(5)
	edited := n.admin.createMany(1)
	awaitInRedis(t, slices.Concat(links, edited), redis)
	n.admin.edit(edited[0].Code, object{"disabled": true})

	before := startVisits(links, n)
	n.admin.awaitMoreClicks()
	answered := before.stopExpecting(302)
	n.restart()

	after := startVisits(links, n)
	after.awaitMore(2 * len(links))
	equal(t, "lookups in Redis and in SQLite", []int{n.lookups("redis"), n.lookups("database")}, []int{len(links), 0})
	n.visit(edited[0].Code).expect(404)
	topic.expectExactCounts([]*node{n}, answered, after.stopExpecting(302))
}
