package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"atajo/internal/testutil/servers"
)

// closedAddress is a loopback address on which nothing listens.
const closedAddress = "127.0.0.1:1"

// diagnosis is the output of "atajo doctor".
type diagnosis struct {
	t     *testing.T
	lines map[string]string // The verdict and the detail of each check, by its name.
}

// runDoctor runs "atajo doctor" with the flags of a storage and any others.
func runDoctor(s storage, flags ...string) diagnosis {
	s.t.Helper()
	// The machine's own limit on open files may be too low for the default number of connections.
	args := slices.Concat([]string{"doctor", "--max-connections", "100"}, s.flags(), flags)
	return readDiagnosis(startCommand(s.t, args...))
}

// readDiagnosis waits for the doctor, and expects the exit code that its verdicts call for.
func readDiagnosis(p *process) diagnosis {
	p.t.Helper()
	exitCode := p.wait()
	d := diagnosis{t: p.t, lines: map[string]string{}}
	wantExitCode := 0
	for line := range strings.Lines(p.stdout.String()) {
		parts := regexp.MustCompile(`^(ok|note|mend) +(\w+(?: \w+)?)  +(.+)`).FindStringSubmatch(line)
		if parts == nil {
			p.t.Fatalf("%q is not the line of a check", line)
		}
		d.lines[parts[2]] = parts[1] + " " + parts[3]
		if parts[1] == "mend" {
			wantExitCode = 1
		}
	}
	equal(p.t, "the exit code", exitCode, wantExitCode)
	return d
}

// expect expects a check to have the given verdict, and to say each of the parts.
func (d diagnosis) expect(check, verdict string, parts ...string) diagnosis {
	d.t.Helper()
	got, _, _ := strings.Cut(d.lines[check], " ")
	equal(d.t, "the verdict on "+check+" ("+d.lines[check]+")", got, verdict)
	contains(d.t, check, d.lines[check], parts...)
	return d
}

func TestDoctorPassesAServerWithNoFlagsAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newStorage(t)
	runDoctor(s).expect("database", "note", "no installation yet").expect("base URL", "note", "--base-url")
	if _, err := os.Stat(s.dataDir); err == nil {
		t.Error("the doctor made the data folder")
	}

	n := newNode(s)
	n.start()
	d := runDoctor(s).expect("base URL", "ok", "leads to Atajo")
	for _, check := range []string{"database", "Redis", "Kafka", "ClickHouse", "clock", "open files"} {
		d.expect(check, "ok")
	}
	contains(t, "the disk", d.lines["disk"], "are free")
	type result struct {
		Items []struct{ Name, Verdict string }
	}
	asJSON := jsonOutput[result](runCommand(t, "doctor", "--data", s.dataDir, "--max-connections", "100", "--json"))
	equal(t, "the checks in JSON", len(asJSON.Items), len(d.lines))
}

func TestDoctorFindsFaultsOfTheMachine(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	n.storage.exec(`UPDATE changes SET changed_at = changed_at + 3600000`)
	runDoctor(n.storage, "--base-url", other.URL, "--spool-size", "1000TiB").
		expect("base URL", "mend", "something else answers").
		expect("clock", "mend", "NTP").
		expect("disk", "note", "--spool-size")

	const withFewFiles = `ulimit -n 512 && exec "$0" doctor --data "$1"`
	readDiagnosis(startProcess(t, "sh", nil, "-c", withFewFiles, atajoBinary(), n.storage.dataDir)).
		expect("open files", "mend", "only 256 of the 16384")

	n.stop()
	runDoctor(n.storage, "--base-url", "http://"+closedAddress).
		expect("base URL", "note", "while the server is running")
	runDoctor(n.storage, "--data", filepath.Join(n.storage.sqliteFile(), "below")).
		expect("disk", "mend", "Cannot write")
	must(t, os.RemoveAll(n.storage.sqliteFile()+"-wal"))
	must(t, os.WriteFile(n.storage.sqliteFile(), []byte(strings.Repeat("not a database ", 100)), 0o600))
	runDoctor(n.storage).expect("database", "mend", "not a database")
}

func TestDoctorChecksPostgreSQLRedisAndKafka(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t, "fsync=on", "full_page_writes=on")
	redis := servers.OwnRedis(t, servers.RedisOptions{
		Args: []string{"--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lfu"},
	})
	flags := append(newClickTopic(t, servers.Kafka(t)).flags(), "--redis", redis.URL)
	s := newStorageOn(t, primary.URL)
	n := newNode(s, flags...)
	n.start()
	n.visit(n.admin.create(nil).Code).expect(302)
	n.admin.awaitMoreClicks()
	standby := servers.OwnStandby(t, primary, 0)
	runDoctor(s, append(flags, "--replica", standby.URL)...).
		expect("database", "ok", "PostgreSQL").
		expect("replica", "ok").
		expect("Redis", "ok", "standalone").
		expect("Kafka", "note", "partition", "one broker").
		expect("clock", "ok")

	runDoctor(s, "--database-connections", "100000").expect("database", "mend", "max_connections")
	runDoctor(s, "--database", standby.URL, "--replica", servers.Postgres(t)).
		expect("database", "mend", "standby", "fsync = off").
		expect("replica", "mend", "does not hold the installation")

	_, err := redis.Do(t.Context(), "CONFIG", "SET", "maxmemory-policy", "noeviction")
	must(t, err)
	for _, setting := range []string{"autovacuum = off", "default_transaction_read_only = on"} {
		s.exec(`ALTER SYSTEM SET ` + setting)
	}
	s.exec(`SELECT pg_reload_conf()`)
	eventually(t, "PostgreSQL is read-only", func() bool {
		return strings.Contains(runDoctor(s).lines["database"], "read-only")
	})
	runDoctor(s, flags...).expect("database", "mend", "autovacuum").expect("Redis", "mend", "allkeys-lfu")
}

func TestDoctorNamesServersThatAreDownAndNoPassword(t *testing.T) {
	t.Parallel()
	d := runDoctor(newStorageOn(t, "postgres://atajo:hunter2@"+closedAddress+"/atajo"),
		"--redis", "redis://:hunter2@"+closedAddress, "--kafka", closedAddress)
	for check, flag := range map[string]string{"database": "--database", "Redis": "--redis", "Kafka": "--kafka"} {
		d.expect(check, "mend", flag)
		equal(t, "the password in "+d.lines[check], strings.Contains(d.lines[check], "hunter2"), false)
	}
}

func TestMigrateUpdatesAReleasedDatabaseAndSetsUpANewOne(t *testing.T) {
	t.Parallel()
	sample, err := filepath.Abs("testdata/formats/1")
	must(t, err)
	sqlite := newStorageOn(t, "")
	must(t, os.CopyFS(sqlite.dataDir, os.DirFS(filepath.Join(sample, "data"))))
	must(t, os.RemoveAll(sqlite.spoolDir()))
	postgres := newStorageOn(t, servers.Postgres(t))
	must(t, servers.Restore(t.Context(), postgres.database, filepath.Join(sample, "postgres.dump")))
	migrate := func(s storage) string {
		t.Helper()
		return runCommand(t, append([]string{"migrate"}, s.flags()...)...).expectSuccess()
	}

	for _, s := range []storage{sqlite, postgres} {
		checks := runDoctor(s, "--base-url", "http://"+closedAddress)
		contains(t, "the doctor's line", checks.lines["database"], "at version 1 of", "atajo migrate")
		contains(t, "the first run", migrate(s), "Migrated the schema from version 1 to")
		contains(t, "the second run", migrate(s), "up to date")
		expectSampleIntact(t, s, sample)
	}
	for _, s := range []storage{newStorageOn(t, ""), newStorageOn(t, servers.Postgres(t))} {
		contains(t, "the first run", migrate(s), "Set up a new database")
		n := newNode(s)
		n.start()
		n.admin.create(nil)
	}
}
