package e2e

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

// logicalCopy dumps a database and restores it into a new one, whose URL it returns.
func logicalCopy(t *testing.T, database string) string {
	t.Helper()
	dump := filepath.Join(t.TempDir(), "dump")
	copied := servers.Postgres(t)
	must(t, servers.Dump(t.Context(), database, dump))
	must(t, servers.Restore(t.Context(), copied, dump))
	return copied
}

// promotedCopy returns the URL of a standby that has become a primary.
func promotedCopy(t *testing.T, primary *servers.PostgresServer) string {
	t.Helper()
	standby := servers.OwnStandby(t, primary, 0)
	newStorageOn(t, standby.URL).exec(`SELECT pg_promote()`)
	return standby.URL
}

func TestStagingCopyLeavesProductionAlone(t *testing.T) {
	t.Parallel()
	dumped := func(t *testing.T, primary *servers.PostgresServer) string { return logicalCopy(t, primary.URL) }
	forked := func(t *testing.T, primary *servers.PostgresServer) string {
		url := promotedCopy(t, primary)
		runCommand(t, "fork", "--database", url).expectSuccess()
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
			primary := servers.OwnPostgres(t)
			redis := servers.OwnRedis(t, servers.RedisOptions{})
			topic := newClickTopic(t, servers.Kafka(t))
			// The topic's own flags would also set the group, which only some of the cases do.
			kafkaFlags := []string{"--kafka", topic.broker, "--kafka-topic", topic.name}
			flags := slices.Concat(redisFlags(redis.URL), kafkaFlags, test.flags)
			production := newCluster(t, primary.URL, flags...)
			first := production.start()
			links := first.admin.createMany(20)

			staging := newCluster(t, test.copy(t, primary), flags...).start()
			awaitRedis(true, first, staging)
			for _, l := range links {
				staging.admin.edit(l.Code, object{"url": otherTarget})
				staging.visit(l.Code).expectRedirect(otherTarget)
			}
			eventually(t, "Redis holds a link once for each", func() bool {
				return len(redisKeys(t, "*:"+links[19].Code, redis)) == 2
			})
			channels, err := redis.Do(t.Context(), "PUBSUB", "CHANNELS")
			must(t, err)
			equal(t, "the channels", len(channels.([]any)), 2)
			eventually(t, "staging counts its own clicks", func() bool {
				return staging.admin.allClicks() == len(links)
			})

			// Send enough batches to reach every partition.
			cold := production.start()
			visits := 0
			for range 8 {
				before, _ := topic.offsets()
				cold.visitAll(links)
				visits += len(links)
				topic.awaitMessages(before + 1)
			}
			eventually(t, "production counts its clicks", func() bool { return first.admin.allClicks() >= visits })
			equal(t, "production's clicks", first.admin.allClicks(), visits)
			equal(t, "batches that production dead-lettered", first.metric("atajo_click_batches_set_aside_total"), 0)
		})
	}
}

func TestSQLiteCopyInAnotherFolderSharesNoCacheKey(t *testing.T) {
	t.Parallel()
	redis := servers.OwnRedis(t, servers.RedisOptions{})
	production := startNode(t, redisFlags(redis.URL)...)
	l := production.admin.create(nil)
	awaitInRedis(t, []link{l}, redis)
	production.stop()

	staging := newNode(newStorageOn(t, ""), production.flags...)
	must(t, os.CopyFS(staging.storage.dataDir, os.DirFS(production.storage.dataDir)))
	staging.start()
	staging.admin.edit(l.Code, object{"url": otherTarget})
	staging.visit(l.Code).expectRedirect(otherTarget)
	eventually(t, "Redis holds the link once for each", func() bool {
		return len(redisKeys(t, "*:"+l.Code, redis)) == 2
	})
	production.start()
	expectFromRedis(production, []link{l})
}

func TestClicksInKafkaSurviveRestoresAndAFailover(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	topic := newClickTopic(t, servers.Kafka(t))
	n := newCluster(t, primary.URL, topic.flags()...).start()
	code := n.admin.create(nil).Code
	clicks := 0
	click := func() {
		before, _ := topic.offsets()
		n.visit(code).expect(302)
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
	topic.awaitConsumed() // This shows that the promoted database uses the same consumer group.

	// Each copy has only the first click, so the node must read the others from Kafka again.
	for _, restored := range copies {
		click()
		n.stop()
		n.storage.database = restored
		n.start()
		n.admin.awaitClicks(code, clicks)
	}
}
