package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

// logicalCopy returns a new database with the content of the given one.
func logicalCopy(t *testing.T, database string) string {
	t.Helper()
	dump, copied := filepath.Join(t.TempDir(), "dump"), servers.Postgres(t)
	must(t, servers.Dump(t.Context(), database, dump))
	must(t, servers.Restore(t.Context(), copied, dump))
	return copied
}

// promotedCopy returns the URL of a standby that has become a primary.
func promotedCopy(t *testing.T, primary *servers.PostgresServer) string {
	t.Helper()
	standby := servers.OwnStandby(t, primary, 0)
	storageOn(t, standby.URL).exec(`SELECT pg_promote()`)
	return standby.URL
}

func TestStagingCopyLeavesProductionAlone(t *testing.T) {
	t.Parallel()
	dumped := func(t *testing.T, primary *servers.PostgresServer) string { return logicalCopy(t, primary.URL) }
	forked := func(t *testing.T, primary *servers.PostgresServer) string {
		url := promotedCopy(t, primary)
		run(t, "fork", "--database", url).succeeds()
		return url
	}
	for name, test := range map[string]struct {
		copy  func(*testing.T, *servers.PostgresServer) string
		flags []string
	}{
		"from a dump":                     {dumped, nil},
		"from a dump, with --kafka-group": {dumped, []string{"--kafka-group", rand.Text()}},
		"promoted and forked":             {forked, []string{"--kafka-group", rand.Text()}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary, redis := servers.OwnPostgres(t), servers.OwnRedis(t, servers.RedisOptions{})
			topic := newClickTopic(t, servers.Kafka(t))
			flags := slices.Concat(patientRedis(redis.URL), []string{"--kafka", topic.broker, "--kafka-topic", topic.name}, test.flags)
			production := newCluster(t, primary.URL, flags...)
			first := production.start()
			links := first.admin.createMany(20)

			staging := newCluster(t, test.copy(t, primary), flags...).start()
			awaitRedis(true, first, staging)
			for _, l := range links {
				staging.admin.edit(l.Code, object{"url": elsewhere})
				staging.visit(l.Code).leadsTo(elsewhere)
			}
			eventually(t, "Redis holds a link once for each", func() bool { return len(redisKeys(t, "*:"+links[19].Code, redis)) == 2 })
			channels, err := redis.Do(t.Context(), "PUBSUB", "CHANNELS")
			must(t, err)
			equal(t, "the channels", len(channels.([]any)), 2)
			eventually(t, "staging counts its own clicks", func() bool { return staging.admin.allClicks() == len(links) })

			// Enough batches to reach every partition.
			cold, visits := production.start(), 0
			for range 8 {
				before, _ := topic.offsets()
				cold.visitAll(links)
				visits += len(links)
				topic.awaitMessages(before + 1)
			}
			eventually(t, "production counts its clicks", func() bool { return first.admin.allClicks() >= visits })
			equal(t, "production's clicks", first.admin.allClicks(), visits)
			equal(t, "batches that production set aside", first.metric("atajo_click_batches_set_aside_total"), 0)
		})
	}
}

func TestSQLiteCopyInAnotherFolderSharesNoCacheKey(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	production := start(t, patientRedis(redis.URL)...)
	l := production.admin.create(nil)
	awaitShared(t, []link{l}, redis)
	production.stop()

	staging := newNode(storageOn(t, ""), production.flags...)
	must(t, os.CopyFS(staging.storage.data, os.DirFS(production.storage.data)))
	staging.start()
	staging.admin.edit(l.Code, object{"url": elsewhere})
	staging.visit(l.Code).leadsTo(elsewhere)
	eventually(t, "Redis holds the link once for each", func() bool { return len(redisKeys(t, "*:"+l.Code, redis)) == 2 })
	production.start()
	expectFromRedis(production, []link{l})
}

func TestClicksInKafkaSurviveRestoresAndAFailover(t *testing.T) {
	t.Parallel()
	primary, topic := servers.OwnPostgres(t), newClickTopic(t, servers.Kafka(t))
	n := newCluster(t, primary.URL, topic.flags()...).start()
	code, clicks := n.admin.create(nil).Code, 0
	click := func() {
		before, _ := topic.offsets()
		n.visit(code).is(302)
		clicks++
		topic.awaitMessages(before + 1)
	}
	click()
	n.admin.awaitClicks(code, clicks)
	copies := []string{logicalCopy(t, primary.URL), logicalCopy(t, primary.URL)}

	n.restart("--no-consume")
	click()
	n.stop()
	n.storage.database = promotedCopy(t, primary)
	n.start()
	n.admin.awaitClicks(code, clicks)
	topic.awaitConsumed() // by the same group

	for _, restored := range copies { // neither has more than the first click
		click()
		n.stop()
		n.storage.database = restored
		n.start()
		n.admin.awaitClicks(code, clicks)
	}
}
