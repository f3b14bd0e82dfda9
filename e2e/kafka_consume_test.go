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

// watchLedger lists in "offered" each batch that a committed transaction was
// given, new or not. And it makes the COMMIT of such a transaction wait while
// anybody holds the advisory lock 1.
const watchLedger = `
	CREATE TABLE offered (id bytea);
	CREATE FUNCTION list_batch() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN INSERT INTO offered VALUES (NEW.id); RETURN NEW; END';
	CREATE TRIGGER list_batch BEFORE INSERT ON click_batches FOR EACH ROW EXECUTE FUNCTION list_batch();
	CREATE FUNCTION hold_commit() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
	CREATE CONSTRAINT TRIGGER hold_commit AFTER INSERT ON offered INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold_commit()`

func TestWorkerKilledBetweenItsTransactionAndItsOffsetCommit(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	c := newCluster(t, servers.Postgres(t), append(topic.flags(), "--no-consume")...)
	nodes := c.startTogether(2)
	admin, db := nodes[0].admin, nodes[0].storage.open()
	count := func(query string, args ...any) (n int) {
		t.Helper()
		must(t, db.QueryRow(query, args...).Scan(&n))
		return n
	}
	startWorker := func() *process {
		return spawn(t, slices.Concat([]string{"worker"}, storageOn(t, c.database).flags(), topic.flags())...)
	}

	nodes[0].storage.exec(watchLedger)
	hold, err := db.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = hold.Exec(`SELECT pg_advisory_xact_lock(1)`)
	must(t, err)
	steady := startVisits(admin.createMany(10), nodes...)
	topic.awaitMessages(4)

	// The worker has sent its COMMIT, and dies before it can hear the answer.
	worker := startWorker()
	eventually(t, "the worker commits", func() bool {
		return count(`SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event = 'advisory' AND query ILIKE 'commit%'`) > 0
	})
	must(t, worker.cmd.Process.Kill())
	worker.exitCode()
	equal(t, "clicks before the transaction ends", admin.allClicks(), 0)
	must(t, hold.Rollback())
	eventually(t, "the dead worker's clicks are stored", func() bool { return admin.allClicks() > 0 })
	_, committed := topic.offsets()
	equal(t, "committed offsets", committed, 0)

	_, err = db.Exec(`CREATE TABLE first_round AS SELECT id, count(*) AS times FROM offered GROUP BY id`)
	must(t, err)
	worker = startWorker()
	admin.awaitMoreClicks()
	topic.expectExactly(nodes, steady.stopExpecting(302))
	equal(t, "batches of the dead worker that did not come again",
		count(`SELECT count(*) FROM first_round f WHERE (SELECT count(*) FROM offered o WHERE o.id = f.id) <= f.times`), 0)

	must(t, worker.cmd.Process.Signal(syscall.SIGTERM))
	contains(t, "the worker's greeting", worker.succeeds(), topic.name)
}

func TestRubbishAndForeignBatchesAreSetAsideAndBlockNothing(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	n := newCluster(t, servers.Postgres(t), topic.flags()...).start()
	links := n.admin.createMany(3)

	// Its links have the same IDs as ours.
	stranger := start(t, append(topic.flags(), "--no-consume")...)
	stranger.visitAll(stranger.admin.createMany(3))
	topic.awaitMessages(1)
	stranger.stop()
	foreign, _ := topic.offsets()

	steady := startVisits(links, n)
	n.admin.awaitMoreClicks()
	var rubbish []*kgo.Record
	for _, value := range [][]byte{nil, {}, {1}, []byte(`{"hello": "warehouse"}`), bytes.Repeat([]byte{0xff}, 900_000), bytes.Repeat([]byte{1}, 100)} {
		rubbish = append(rubbish, &kgo.Record{Key: []byte("key"), Value: value})
	}
	topic.produce(rubbish...)
	// Until each partition has a good batch behind its rubbish.
	messages, _ := topic.offsets()
	topic.awaitMessages(messages + int64(len(rubbish)))
	topic.expectExactly([]*node{n}, steady.stopExpecting(302))

	// A rebalance may bring a message again, and then it is set aside again.
	counted := int(n.metric("atajo_click_batches_set_aside_total"))
	if want := int(foreign) + len(rubbish); counted < want {
		t.Errorf("%d messages were set aside; want %d", counted, want)
	}
	files, err := os.ReadDir(filepath.Join(n.storage.spool(), "aside"))
	must(t, err)
	equal(t, "files set aside", len(files), counted)
	contains(t, "the log", n.stderr.String(), "another installation", "cannot be decoded")
}

func TestSQLiteWithKafkaAndRedis(t *testing.T) {
	t.Parallel()
	topic, redis := newClickTopic(t, servers.Kafka(t)), servers.OwnRedis(t, servers.RedisOptions{})
	n := start(t, slices.Concat(topic.flags(), patientRedis(redis.URL))...)
	links, edited := n.admin.createMany(5), n.admin.createMany(1)
	awaitShared(t, slices.Concat(links, edited), redis)
	n.admin.edit(edited[0].Code, object{"disabled": true})

	before := startVisits(links, n)
	n.admin.awaitMoreClicks()
	answered := before.stopExpecting(302)
	n.restart()

	after := startVisits(links, n)
	after.awaitMore(2 * len(links))
	equal(t, "look-ups in Redis and in SQLite", []int{n.lookups("redis"), n.lookups("database")}, []int{len(links), 0})
	n.visit(edited[0].Code).is(404)
	topic.expectExactly([]*node{n}, answered, after.stopExpecting(302))
}
