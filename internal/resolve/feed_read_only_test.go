package resolve

import (
	"testing"

	"atajo/internal/testutil/dbtest"
)

func TestFeedThatWentBackwardsDropsTheCachesEvenIfWritesFail(t *testing.T) {
	n, path := newWarmNode(t)
	oldEpoch := n.databaseEpoch()
	restoreEmptyBackup(t, path)
	dbtest.Exec(t, path, `CREATE TRIGGER refuse BEFORE UPDATE ON feed_state BEGIN SELECT RAISE(FAIL, 'read-only'); END`)
	n.catchUp()
	n.wantStatus(statusNotFound, "sale")

	dbtest.Exec(t, path, `DROP TRIGGER refuse`)
	eventually(t, "the epoch ends", func() bool {
		n.catchUp()
		return n.databaseEpoch() != oldEpoch
	})
}
