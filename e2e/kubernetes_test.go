package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"atajo/internal/testutil/servers"
)

// manifest has the fields of Kubernetes objects on which the program depends.
type manifest struct {
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template struct{ Spec podSpec }
	}
}

type podSpec struct {
	GraceSeconds   int             `yaml:"terminationGracePeriodSeconds"`
	InitContainers []containerSpec `yaml:"initContainers"`
	Containers     []containerSpec
}

type containerSpec struct {
	Args    []string
	Env     []struct{ Name, Value string }
	EnvFrom []struct {
		ConfigMap struct{ Name string } `yaml:"configMapRef"`
	} `yaml:"envFrom"`
	Ports []struct {
		Name   string
		Number string `yaml:"containerPort"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   probeSpec `yaml:"startupProbe"`
	Readiness probeSpec `yaml:"readinessProbe"`
	Liveness  probeSpec `yaml:"livenessProbe"`
}

type probeSpec struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

func readManifest(t *testing.T, name string) manifest {
	t.Helper()
	var m manifest
	must(t, yaml.Unmarshal([]byte(readFile(t, "../deploy/kubernetes/"+name)), &m))
	return m
}

// pod runs the containers of deploy/kubernetes as plain processes. It replaces only their mount paths, with temporary
// folders, and the ports that they declare, with loopback addresses.
type pod struct {
	t         *testing.T
	settings  manifest
	volumes   map[string]string // folders, by the name of the volume
	addresses map[string]string // by the name of the port
}

func (p pod) run(c containerSpec) *process {
	p.t.Helper()
	equal(p.t, "the ConfigMap", c.EnvFrom[0].ConfigMap.Name, p.settings.Metadata.Name)
	var env []string
	for name, value := range p.settings.Data {
		if strings.HasPrefix(value, "/") {
			value = p.hostPath(c, value)
		}
		if number, isAddress := strings.CutPrefix(value, ":"); isAddress {
			value = "127.0.0.1:0"
			for _, port := range c.Ports {
				if port.Number == number {
					value = p.addresses[port.Name]
				}
			}
		}
		env = append(env, name+"="+value)
	}
	for _, variable := range c.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return startProcess(p.t, atajoBinary(), env, c.Args...)
}

func (p pod) hostPath(c containerSpec, path string) string {
	p.t.Helper()
	for _, mount := range c.Mounts {
		if rest, ok := strings.CutPrefix(path, mount.Path); ok && p.volumes[mount.Name] != "" {
			return p.volumes[mount.Name] + rest
		}
	}
	p.t.Fatalf("%s is on no volume", path)
	return ""
}

func TestKubernetesManifestsStartProbeAndDrainANode(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	spec := readManifest(t, "statefulset.yaml").Spec.Template.Spec
	server := spec.Containers[0]
	drain := readManifest(t, "jobs/drain.yaml").Spec.Template.Spec.Containers[0]
	p := pod{
		t:         t,
		settings:  readManifest(t, "settings.yaml"),
		volumes:   map[string]string{"data": t.TempDir(), "secrets": t.TempDir()},
		addresses: map[string]string{"http": reserveAddress(t), "metrics": reserveAddress(t)},
	}
	for name, secret := range map[string]string{"database": primary.URL, "admin-key": clusterAdminKey} {
		must(t, os.WriteFile(filepath.Join(p.volumes["secrets"], name), []byte(secret), 0o440))
	}
	delay, err := time.ParseDuration(p.settings.Data["ATAJO_SHUTDOWN_DELAY"])
	must(t, err)
	const shutdownSteps = (10 + 5 + 1 + 2) * time.Second // See internal/app/timeouts.go.
	equal(t, "the grace period is enough", time.Duration(spec.GraceSeconds)*time.Second > delay+shutdownSteps, true)

	p.run(drain).expectFailure("no server has run")
	p.run(spec.InitContainers[0]).expectSuccess()
	n := newNode(storage{t: t, dataDir: p.volumes["data"], database: primary.URL})
	n.process = p.run(server)
	n.awaitServing()
	n.admin = n.withKey(clusterAdminKey)
	probe := func(spec probeSpec) int {
		r, err := n.send("GET", "http://"+p.addresses[spec.Get.Port]+spec.Get.Path, nil, nil)
		must(t, err)
		return r.status
	}
	probes := func() []int { return []int{probe(server.Startup), probe(server.Readiness), probe(server.Liveness)} }
	equal(t, "the probes", probes(), []int{200, 200, 200})

	// This is how the docs get the first sign-in, with kubectl exec.
	shell := server
	shell.Args = []string{"users", "reset-password", "admin"}
	contains(t, "the one-time link", p.run(shell).expectSuccess(), "https://go.example.com/-/set-password/")
	p.run(drain).expectFailure("another Atajo server")

	// The node is removed while the database is down, so its clicks stay on the volume.
	code := n.admin.create(nil).Code
	n.visitor().do("HEAD", "/"+code, nil).expect(302)
	must(t, primary.Stop())
	const clicks = 7
	for range clicks {
		n.visit(code).expect(302)
	}
	equal(t, "the probes without a database", probes(), []int{200, 200, 200})
	n.signal(syscall.SIGTERM)
	eventually(t, "the node is unready", func() bool { return probe(server.Readiness) == 503 })
	n.expectSuccess()
	p.run(drain).expectFailure()

	must(t, primary.Start(t.Context()))
	for range 2 {
		p.run(drain).expectSuccess()
		equal(t, "the clicks", jsonOutput[link](n.cli("links", "show", code, "--json")).Clicks, clicks)
	}
}

func TestDrainDeliversToKafka(t *testing.T) {
	t.Parallel()
	topic := newClickTopic(t, servers.Kafka(t))
	c := newCluster(t, servers.Postgres(t))
	removed := c.start("--kafka", reserveAddress(t)) // Nothing listens there.
	code := removed.admin.create(nil).Code
	removed.visit(code).expect(302)
	eventually(t, "the click is in the spool", func() bool { return removed.metric("atajo_spool_bytes") > 0 })
	removed.kill()

	removed.cli(append([]string{"drain"}, topic.flags()...)...).expectSuccess()
	topic.awaitMessages(1)
	c.start(topic.flags()...).admin.awaitClicks(code, 1)
}
