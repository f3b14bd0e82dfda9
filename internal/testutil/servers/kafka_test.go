//go:build unix

package servers

import (
	"context"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func kafkaClient(t *testing.T, addr string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(addr))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestSharedKafkaAnswers(t *testing.T) {
	must(t, kafkaClient(t, Kafka(t)).Ping(t.Context()))
}

func TestKafkaKeepsItsRecordsThroughOutages(t *testing.T) {
	t.Parallel()
	s := OwnKafka(t, "auto.create.topics.enable=true")
	ctx, cancel := context.WithTimeout(t.Context(), 2*waitTimeout)
	defer cancel()

	producer := kafkaClient(t, s.Addr, kgo.AllowAutoTopicCreation())
	must(t, producer.ProduceSync(ctx, &kgo.Record{Topic: "topic", Value: []byte("kept")}).FirstErr())
	expectRecovery(t, s, s.ping)

	fetches := kafkaClient(t, s.Addr, kgo.ConsumerGroup("group"), kgo.ConsumeTopics("topic")).PollFetches(ctx)
	must(t, fetches.Err())
	if records := fetches.Records(); len(records) != 1 || string(records[0].Value) != "kept" {
		t.Errorf("got %v, want the one record", records)
	}
}
