package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servers"
)

// One test has all the outages, because a broker is slow to start.
func TestClicksCountExactlyThroughKafkaKilledHungAndRestarted(t *testing.T) {
	t.Parallel()
	broker := servers.OwnKafka(t)
	topic := newClickTopic(t, broker.Addr)
	c := newCluster(t, servers.Postgres(t), topic.flags()...)
	nodes := c.startTogether(2)
	admin := nodes[0].admin
	links := admin.createMany(10)
	steady := startVisits(links, nodes...)
	admin.awaitMoreClicks()

	expectService := func(nodes ...*node) {
		t.Helper()
		awaitShipping(false, nodes...)
		steady.awaitMore(10)
		for _, n := range nodes {
			n.visitor().get("/-/ready").is(200)
			n.admin.create(nil)
		}
	}

	t.Log("Kafka is killed, and a node starts without it")
	must(t, broker.Kill())
	late := c.start()
	lateVisits := startVisits(links, late)
	expectService(nodes[0], nodes[1], late)

	t.Log("Kafka starts again")
	must(t, broker.Start(t.Context()))
	awaitShipping(true, nodes[0], nodes[1], late)
	admin.awaitMoreClicks()

	t.Log("Kafka hangs, and a node stops meanwhile")
	must(t, broker.Hang())
	lateVisits.awaitMore(10)
	lateTally := lateVisits.stopExpecting(302)
	late.stop()
	if files, err := filepath.Glob(filepath.Join(late.storage.spool(), "*.spool")); len(files) == 0 {
		t.Errorf("the stopped node has no clicks in its spool (%v)", err)
	}
	expectService(nodes...)

	t.Log("Kafka goes on, and takes the batches that the nodes gave up on")
	must(t, broker.Resume())
	late.start()
	awaitShipping(true, nodes...)
	admin.awaitMoreClicks()
	topic.expectExactly(append(nodes, late), steady.stopExpecting(302), lateTally)
}

func TestBatchesThatAreSentAgainCountOnce(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	nowhere, err := servers.ReservePort()
	must(t, err)
	defer nowhere.Release()
	n := start(t, "--kafka", nowhere.Addr())
	steady := startVisits(n.admin.createMany(3), n)
	steady.awaitMore(10)
	answered := steady.stopExpecting(302)
	n.stop()
	saved := t.TempDir()
	must(t, os.CopyFS(saved, os.DirFS(n.storage.spool())))

	n.flags = topic.flags()
	n.start()
	topic.expectExactly([]*node{n}, answered)
	once, _ := topic.offsets()
	n.stop()

	// As after a crash between Kafka's acknowledgement and deleting the files.
	must(t, os.CopyFS(n.storage.spool(), os.DirFS(saved)))
	n.start()
	topic.awaitMessages(2 * once)
	topic.expectExactly([]*node{n}, answered)
}
