package e2e

import (
	"crypto/rand"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"atajo/internal/testutil/servers"
)

func (topic clickTopic) setMaxMessageBytes(limit int) {
	topic.t.Helper()
	setting := []kadm.AlterConfig{{Name: "max.message.bytes", Value: new(strconv.Itoa(limit))}}
	responses, err := kadm.NewClient(topic.client).AlterTopicConfigs(topic.t.Context(), setting, topic.name)
	must(topic.t, err)
	must(topic.t, responses[0].Err)
}

// createIncompressible creates links whose codes take much room in a batch, even after compression.
func createIncompressible(admin client, count int) []link {
	links := make([]link, count)
	for i := range links {
		links[i] = admin.create(object{"alias": rand.Text() + rand.Text()})
	}
	return links
}

func visitEachOnce(n *node, links []link) visitCounts {
	counts := visitCounts{redirects: map[string]int{}}
	for _, l := range links {
		n.visit(l.Code).expect(302)
		counts.redirects[l.Code]++
	}
	return counts
}

func TestClicksCountOnceWhateverKafkasLimitForAMessage(t *testing.T) {
	t.Parallel()
	const lowLimit = 1200
	topic := newClickTopic(t, servers.Kafka(t))
	nowhere, err := servers.ReservePort()
	must(t, err)
	defer nowhere.Release()
	c := newCluster(t, servers.Postgres(t))
	n := c.start("--kafka", nowhere.Addr())
	links := createIncompressible(n.admin, 100)
	spooled := visitEachOnce(n, links)
	n.stop()
	saved := t.TempDir()
	must(t, os.CopyFS(saved, os.DirFS(n.storage.spoolDir())))

	settings := map[string]*string{"max.message.bytes": new(strconv.Itoa(lowLimit))}
	_, err = kadm.NewClient(topic.client).CreateTopic(t.Context(), 2, 1, settings, topic.name)
	must(t, err)
	n.flags = slices.Concat(c.flags, topic.flags())
	n.start()
	topic.expectExactCounts([]*node{n}, spooled)

	// After a crash before the spool's files were deleted, the batches that were sent in parts go whole.
	n.stop()
	must(t, os.CopyFS(n.storage.spoolDir(), os.DirFS(saved)))
	topic.setMaxMessageBytes(1_000_000)
	n.start()
	topic.expectExactCounts([]*node{n}, spooled)

	topic.setMaxMessageBytes(lowLimit)
	whileRunning := visitEachOnce(n, links)
	topic.expectExactCounts([]*node{n}, spooled, whileRunning)
	equal(t, "dead letters", n.metric("atajo_click_batches_set_aside_total"), 0)
	eventually(t, "the consumer is up and idle", func() bool {
		metrics := n.metrics()
		return metrics["atajo_kafka_consumer_up"] == 1 && metrics["atajo_kafka_delay_seconds"] == 0
	})
}
