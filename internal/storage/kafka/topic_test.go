package kafka

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestNodesThatStartTogetherCreateTheTopic(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	results := make(chan error, 4)
	for range cap(results) {
		go func() { results <- produce(t, cluster.config, "batch") }()
	}
	for range cap(results) {
		must(t, <-results)
	}
	if got := len(cluster.PartitionInfos(testTopic)); got != topicPartitions {
		t.Errorf("the topic has %d partitions; want %d", got, topicPartitions)
	}
}

func TestTopicThatCannotBeCreatedIsReportedAndWorksOnceItExists(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	cluster.failRequests(kmsg.CreateTopics, kerr.TopicAuthorizationFailed)
	p := NewProducer(cluster.config)
	defer p.Close()
	err := deliver(t, p, "batch")
	const want = "topic clicks: it is missing, and must be created by hand"
	if !errors.Is(err, kerr.TopicAuthorizationFailed) || !strings.Contains(err.Error(), want) {
		t.Errorf("Deliver: %v; want %q and the broker's reason", err, want)
	}

	must(t, cluster.CreateTopic(testTopic, 1, nil))
	must(t, deliver(t, p, "batch"))
	startConsumer(t, cluster.config).await("batch")
}

func TestNewTopicHasUpToThreeReplicasAndKeepsTwoWeeks(t *testing.T) {
	t.Parallel()
	const twoWeeksInMillis = "1209600000"
	tests := []struct {
		brokers   int
		replicas  int16
		minInSync string
	}{
		{brokers: 1, replicas: 1, minInSync: "1"},
		{brokers: 2, replicas: 2, minInSync: "1"},
		{brokers: 3, replicas: 3, minInSync: "2"},
		{brokers: 5, replicas: 3, minInSync: "2"},
	}
	for _, test := range tests {
		cluster := newFakeCluster(t, kfake.NumBrokers(test.brokers))
		requested := make(chan kmsg.CreateTopicsRequestTopic, 1)
		cluster.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			requested <- request.(*kmsg.CreateTopicsRequest).Topics[0]
			return nil, nil, false
		})
		must(t, produce(t, cluster.config, "batch"))

		spec := <-requested
		configs := map[string]string{}
		for _, config := range spec.Configs {
			configs[config.Name] = *config.Value
		}
		if spec.ReplicationFactor != test.replicas || configs["min.insync.replicas"] != test.minInSync {
			t.Errorf("%+v: got %d replicas and %v", test, spec.ReplicationFactor, configs)
		}
		if got := configs["retention.ms"]; got != twoWeeksInMillis {
			t.Errorf("%d brokers: retention.ms is %s; want %s", test.brokers, got, twoWeeksInMillis)
		}
	}
}
