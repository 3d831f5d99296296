//go:build e2e

package postgres

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/webapp-operator/test/cluster"
	"example.com/webapp-operator/test/e2e/testbed"
)

const (
	database = "postgrescluster/production-db"
	reason   = `{.status.conditions[?(@.type=="Ready")].reason}`
	store    = "path: s3://backups, endpoint: http://" + storeAddress + ", secret: store"
)

// shop migrates, and then has a worker write rows. That prints the number of each row once the database has acknowledged it.
var shop = fmt.Sprintf(`
apiVersion: myapp.example.com/v1
kind: WebApp
metadata:
  name: shop
  annotations: {myapp.example.com/depends-on: PostgresCluster/production-db}
spec:
  image: %s
  port: 8080
  command: [sh, -c, 'trap exit TERM; httpd -f -p 8080 -h /tmp & wait']
  rollout: {drainSeconds: 0}
  env:
  - {name: URI, valueFrom: {secretKeyRef: {name: production-db-app, key: uri}}}
  - {name: PGCONNECT_TIMEOUT, value: "2"}
  migration:
    command: [sh, -c, 'psql "$URI" -c "create table orders (id int primary key)"']
  workers:
  - name: writer
    command: [sh, -c, 'trap exit TERM; for id in $(seq 1000000); do timeout 5 psql "$URI" -qc "insert into orders values ($id)" 2>/dev/null && echo $id; usleep 100000; done']
`, fmt.Sprintf(postgresImage, "16"))

// site is the test's namespace.
type site struct {
	*testing.T
	namespace string
}

func (s site) kubectl(args ...string) string {
	s.Helper()
	return bed.Kubectl(s.T, append([]string{"-n", s.namespace}, args...)...)
}

func (s site) get(object, jsonPath string) string {
	s.Helper()
	return s.kubectl("get", object, "-o", "jsonpath="+jsonPath)
}

func (s site) await(object, jsonPath, want string) {
	s.Helper()
	bed.Await(s.T, s.namespace, object, jsonPath, want)
}

func (s site) awaitRunning(object string) {
	s.Helper()
	s.await(object, "{.status.observedGeneration} {.status.phase}", s.get(object, "{.metadata.generation}")+" Running")
}

func (s site) query(object, sql string) string {
	s.Helper()
	return s.kubectl("exec", s.get(object, "{.status.outputs.primary}"), "-c", "postgres", "--", "psql", "-At", "app", "-c", sql)
}

func (s site) acknowledged() []string {
	s.Helper()
	return strings.Fields(s.kubectl("logs", "deployment/shop-writer"))
}

// awaitRows waits until so many more rows have been acknowledged, and returns all.
func (s site) awaitRows(more int) (rows []string) {
	s.Helper()
	want := len(s.acknowledged()) + more
	testbed.Eventually(s.T, func() error {
		if rows = s.acknowledged(); len(rows) < want {
			return fmt.Errorf("%d rows are acknowledged, want %d", len(rows), want)
		}
		return nil
	})
	return rows
}

func (s site) requireRows(object string, rows []string) {
	s.Helper()
	stored := strings.Fields(s.query(object, "select id from orders"))
	if lost := slices.DeleteFunc(slices.Clone(rows), func(id string) bool { return slices.Contains(stored, id) }); len(lost) > 0 {
		s.Fatalf("%s lacks the acknowledged rows %v", object, lost)
	}
	s.Logf("%s has all %d acknowledged rows", object, len(rows))
}

func (s site) patch(spec string) {
	s.Helper()
	s.kubectl("patch", database, "--type=merge", "-p", "spec: "+spec)
}

func TestPostgresCluster(t *testing.T) {
	namespace := bed.Namespace(t, nil)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(bed.Run("", "kubectl", "get", "-n", namespace, "postgresclusters,clusters,backups", "-o", "yaml"))
			t.Log(bed.Run("", "kubectl", "logs", "-n", namespace, "-l", "cnpg.io/cluster", "--all-containers", "--tail=25", "--prefix"))
		}
	})
	for _, step := range []struct {
		name string
		run  func(site)
	}{
		{"an app waits for its database", testDependency}, {"failover", testFailover}, {"restore", testRestore},
		{"major upgrade", testUpgrade}, {"no downgrade", testDowngrade}, {"deletion", testDeletion},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(site{t, namespace}) }) {
			return
		}
	}
}

func testDependency(s site) {
	sample, err := os.ReadFile(filepath.Join(cluster.Root(), "examples/postgres/sample.yaml"))
	testbed.Must(s.T, err)
	bed.Apply(s.T, s.namespace, shop+"---\n"+string(sample))
	s.await("webapp/shop", "{.status.phase} "+reason, "Pending DependencyNotReady")
	s.awaitRunning(database)
	bed.AwaitRunning(s.T, s.namespace, "shop")
	// A migration that had started early would have failed, and left a failed revision.
	s.await("webapp/shop", "{.status.history[*].outcome}", "Succeeded")
	s.await(database, "{.status.outputs.host} {.status.outputs.secretName} {.status.outputs.version} {.status.outputs.instances}",
		"production-db-rw."+s.namespace+".svc production-db-app 16 3")
	if modes := s.query(database, "select sync_state from pg_stat_replication"); modes != "quorum\nquorum" {
		s.Errorf("the standbys replicate as %q", modes)
	}
	s.requireRows(database, s.awaitRows(20))
	s.Log("\n" + s.kubectl("get", "pg"))
}

// testFailover kills every process of the primary at once, as the loss of its node would, and takes its pod away.
func testFailover(s site) {
	old := s.get(database, "{.status.outputs.primary}")
	_, container, _ := strings.Cut(s.get("pod/"+old, "{.status.containerStatuses[0].containerID}"), "://")
	killed := time.Now()
	_, err := bed.Output(exec.Command("ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", container))
	testbed.Must(s.T, err)
	s.kubectl("delete", "pod", old, "--force")
	testbed.Eventually(s.T, func() error {
		if primary := s.get(database, "{.status.outputs.primary}"); primary == old {
			return fmt.Errorf("%s is still the primary", old)
		}
		return nil
	})
	s.awaitRows(1)
	s.Logf("rows are acknowledged again %s after the kill", time.Since(killed).Round(time.Second))
	if recovering := s.query(database, "select pg_is_in_recovery()"); recovering != "f" {
		s.Errorf("the primary in status is a standby: %q", recovering)
	}
	s.requireRows(database, s.awaitRows(20))
	s.await(database, "{.status.outputs.instances} {.status.phase}", "3 Running")
	s.await("webapp/shop", "{.status.deployedRelease.revision} {.status.phase}", "1 Running")
}

func testRestore(s site) {
	s.kubectl("create", "secret", "generic", "store", "--from-literal=AWS_ACCESS_KEY_ID=test", "--from-literal=AWS_SECRET_ACCESS_KEY=not-a-secret")
	s.patch(`{backup: {schedule: "0 3 * * *", retention: 30d, ` + store + `}}`)
	s.await("backups", "{.items[*].status.phase}", "completed")
	// These rows come after the base backup, and so are only in the log.
	rows := s.awaitRows(20)
	segment := s.query(database, "select pg_walfile_name(pg_switch_wal())")
	testbed.Eventually(s.T, func() error {
		if archived := s.query(database, "select last_archived_wal from pg_stat_archiver"); archived < segment {
			return fmt.Errorf("the log is archived up to %s, want %s", archived, segment)
		}
		return nil
	})
	bed.Apply(s.T, s.namespace, `
apiVersion: postgres-operator.example.com/v1
kind: PostgresCluster
metadata: {name: copy}
spec: {replicas: 1, version: "16", restore: {cluster: production-db, `+store+`}}`)
	s.awaitRunning("postgrescluster/copy")
	s.requireRows("postgrescluster/copy", rows)
	s.kubectl("delete", "postgrescluster/copy")
}

func testUpgrade(s site) {
	// This client stays connected, as a pool does. It ends with its server.
	go bed.Run("", "kubectl", "exec", "-n", s.namespace, "deployment/shop", "--", "sh", "-c", `psql "$URI" -c "select pg_sleep(3600)"`) //nolint:errcheck // It is meant to be cut off.
	testbed.Eventually(s.T, func() error {
		if count := s.query(database, "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"); count != "1" {
			return fmt.Errorf("%s clients are asleep, want 1", count)
		}
		return nil
	})
	started := time.Now()
	s.patch(`{version: "17"}`)
	s.awaitRunning(database)
	// This is asked once, and not waited for: Ready must not come before it.
	if version := s.query(database, "show server_version"); !strings.HasPrefix(version, "17.") {
		s.Fatalf("it is Ready, and runs PostgreSQL %s", version)
	}
	s.Logf("the upgrade took %s", time.Since(started).Round(time.Second))
	s.await(database, "{.status.outputs.version} {.status.outputs.instances}", "17 3")
	s.requireRows(database, s.awaitRows(20))
	s.await("backups", `{.items[?(@.status.majorVersion==17)].status.phase}`, "completed")
	s.await("cluster/production-db", `{.status.conditions[?(@.type=="ContinuousArchiving")].status}`, "True")
}

func testDowngrade(s site) {
	s.patch(`{version: "16"}`)
	s.await(database, reason, "ReleaseFailed")
	if message := s.get(database, `{.status.conditions[?(@.type=="Ready")].message}`); !strings.Contains(message, "the data is of PostgreSQL 17") {
		s.Errorf("the refusal is %q", message)
	}
	s.await("cluster/production-db", "{.spec.imageName}", fmt.Sprintf(postgresImage, "17"))
	s.awaitRows(5)
	s.patch(`{version: "17"}`)
	s.awaitRunning(database)
}

func testDeletion(s site) {
	s.kubectl("delete", "--wait=false", database, "webapp/shop")
	s.await("postgresclusters,webapps,clusters,pods", "{.items[*].metadata.name}", "")
}
