package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servers"
)

// All the outages share one test, because a broker is slow to start.
func TestClicksCountExactlyThroughKafkaKilledHungAndRestarted(t *testing.T) {
	t.Parallel()
	broker := servers.OwnKafka(t)
	topic := newClickTopic(t, broker.Addr)
	c := newCluster(t, servers.Postgres(t), topic.flags()...)
	nodes := c.startNodes(2)
	admin := nodes[0].admin
	links := admin.createMany(10)
	traffic := startVisits(links, nodes...)
	admin.awaitMoreClicks()

	expectWorking := func(nodes ...*node) {
		t.Helper()
		awaitShipping(false, nodes...)
		traffic.awaitMore(10)
		for _, n := range nodes {
			n.visitor().get("/-/ready").expect(200)
			n.admin.create(nil)
		}
	}

	t.Log("Kafka is killed, and a node starts without it")
	must(t, broker.Kill())
	late := c.start()
	lateVisits := startVisits(links, late)
	expectWorking(nodes[0], nodes[1], late)

	t.Log("Kafka starts again")
	must(t, broker.Start(t.Context()))
	awaitShipping(true, nodes[0], nodes[1], late)
	admin.awaitMoreClicks()

	t.Log("Kafka hangs, and a node stops meanwhile")
	must(t, broker.Hang())
	lateVisits.awaitMore(10)
	lateCounts := lateVisits.stopExpecting(302)
	late.stop()
	files, err := filepath.Glob(filepath.Join(late.storage.spoolDir(), "*.spool"))
	if len(files) == 0 {
		t.Errorf("the stopped node has no clicks in its spool (%v)", err)
	}
	expectWorking(nodes...)

	t.Log("Kafka resumes, and accepts the batches whose sends had timed out")
	must(t, broker.Resume())
	late.start()
	awaitShipping(true, nodes...)
	admin.awaitMoreClicks()
	topic.expectExactCounts(append(nodes, late), traffic.stopExpecting(302), lateCounts)
}

func TestBatchesThatAreSentAgainCountOnce(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	nowhere, err := servers.ReservePort()
	must(t, err)
	defer nowhere.Release()
	n := startNode(t, "--kafka", nowhere.Addr())
	traffic := startVisits(n.admin.createMany(3), n)
	traffic.awaitMore(10)
	answered := traffic.stopExpecting(302)
	n.stop()
	saved := t.TempDir()
	must(t, os.CopyFS(saved, os.DirFS(n.storage.spoolDir())))

	n.flags = topic.flags()
	n.start()
	topic.expectExactCounts([]*node{n}, answered)
	once, _ := topic.offsets()
	n.stop()

	// Putting the spool files back imitates a crash between Kafka's acknowledgement and their deletion.
	must(t, os.CopyFS(n.storage.spoolDir(), os.DirFS(saved)))
	n.start()
	topic.awaitMessages(2 * once)
	topic.expectExactCounts([]*node{n}, answered)
}
