package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These settings apply only to a topic that this package creates.
const (
	// topicPartitions is also the highest number of consumers that can share the work.
	topicPartitions = 6
	maxReplicas     = 3
	// topicRetention is how long clicks can wait for a consumer. It matches the time for which the database
	// remembers the ID of each batch that it has recorded, and so can recognize a duplicate.
	topicRetention = 14 * 24 * time.Hour
)

// ensureTopic creates the topic if it is missing. It looks the topic up first, because many Kafka accounts have
// permission to use a topic but not to create one.
func (c Config) ensureTopic(ctx context.Context, client *kgo.Client) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.Topic}}
	metadata, err := request.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	if len(metadata.Topics) == 1 {
		err := kerr.ErrorForCode(metadata.Topics[0].ErrorCode) // This is nil if the topic exists.
		if !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return err
		}
	}
	return createTopic(ctx, client, topicSpec(c.Topic, len(metadata.Brokers)))
}

// createTopic creates a topic. It is not an error if another node has just created it.
func createTopic(ctx context.Context, client *kgo.Client, spec kmsg.CreateTopicsRequestTopic) error {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{spec}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		err := kerr.ErrorForCode(topic.ErrorCode)
		if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("it is missing, and must be created by hand: %w", err)
		}
	}
	return nil
}

// topicSpec returns the settings of a new topic in a cluster with the given number of brokers. If there are
// several, the topic keeps accepting batches while one broker is down, and the loss of one broker loses no
// acknowledged batch.
func topicSpec(name string, brokers int) kmsg.CreateTopicsRequestTopic {
	replicas := min(max(brokers, 1), maxReplicas)
	minInSyncReplicas := max(replicas-1, 1)
	return kmsg.CreateTopicsRequestTopic{
		Topic:             name,
		NumPartitions:     topicPartitions,
		ReplicationFactor: int16(replicas),
		Configs: []kmsg.CreateTopicsRequestTopicConfig{
			{Name: "min.insync.replicas", Value: new(strconv.Itoa(minInSyncReplicas))},
			{Name: "retention.ms", Value: new(strconv.FormatInt(topicRetention.Milliseconds(), 10))},
		},
	}
}
