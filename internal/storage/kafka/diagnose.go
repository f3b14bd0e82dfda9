package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Diagnosis describes a Kafka cluster and the topic of clicks.
type Diagnosis struct {
	Brokers     int
	TopicExists bool

	// The other fields are zero if the topic is missing, or if the broker will not say.
	Partitions int
	// Replicas is the lowest number of replicas of any partition.
	Replicas          int
	MinInSyncReplicas int
	// Retention is negative if messages are kept forever.
	Retention       time.Duration
	MaxMessageBytes int
}

// Diagnose describes the cluster and the topic without changing them. It fails if no broker answers, or if the
// account may not see the topic. It does not use the Log or the instance of config.
func Diagnose(ctx context.Context, config Config) (Diagnosis, error) {
	var diagnosis Diagnosis
	err := config.withClient(ctx, func(ctx context.Context, client *kgo.Client) error {
		admin := kadm.NewClient(client)
		if err := diagnosis.readMetadata(ctx, admin, config.Topic); err != nil {
			return err
		}
		if diagnosis.TopicExists {
			diagnosis.readTopicConfig(ctx, admin, config.Topic)
		}
		return nil
	})
	if err != nil {
		return diagnosis, fmt.Errorf("topic %s: %w", config.Topic, err)
	}
	return diagnosis, nil
}

func (d *Diagnosis) readMetadata(ctx context.Context, admin *kadm.Client, name string) error {
	metadata, err := admin.Metadata(ctx, name)
	if err != nil {
		return err
	}
	d.Brokers = len(metadata.Brokers)
	topic, listed := metadata.Topics[name]
	if !listed || errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
		return nil
	}
	if topic.Err != nil {
		return topic.Err
	}
	d.TopicExists = true
	d.Partitions = len(topic.Partitions)
	for _, partition := range topic.Partitions {
		if d.Replicas == 0 || len(partition.Replicas) < d.Replicas {
			d.Replicas = len(partition.Replicas)
		}
	}
	return nil
}

// readTopicConfig ignores errors, because many accounts may use a topic but not read its configuration.
func (d *Diagnosis) readTopicConfig(ctx context.Context, admin *kadm.Client, name string) {
	topics, _ := admin.DescribeTopicConfigs(ctx, name)
	for _, topic := range topics {
		for _, setting := range topic.Configs {
			value, _ := strconv.ParseInt(setting.MaybeValue(), 10, 64)
			switch setting.Key {
			case "min.insync.replicas":
				d.MinInSyncReplicas = int(value)
			case "max.message.bytes":
				d.MaxMessageBytes = int(value)
			case "retention.ms":
				d.Retention = time.Duration(value) * time.Millisecond
				if d.Retention.Milliseconds() != value {
					d.Retention = -1 // too long for a Duration
				}
			}
		}
	}
}
