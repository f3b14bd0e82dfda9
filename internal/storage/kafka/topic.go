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

// The settings of a topic that Atajo creates.
const (
	// topicPartitions bounds the useful number of consumers.
	topicPartitions = 6
	maxReplicas     = 3
	// topicRetention is how long clicks can wait for a consumer. It matches the
	// time for which the database lists each batch that it has counted.
	topicRetention = 14 * 24 * time.Hour
)

// ensureTopic looks first, because many accounts may use a topic but not create one.
func (c Config) ensureTopic(ctx context.Context, client *kgo.Client) error {
	look := kmsg.NewPtrMetadataRequest()
	look.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.Topic}}
	found, err := look.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	if len(found.Topics) == 1 {
		err := kerr.ErrorForCode(found.Topics[0].ErrorCode)
		if !errors.Is(err, kerr.UnknownTopicOrPartition) {
			return err
		}
	}

	create := kmsg.NewPtrCreateTopicsRequest()
	create.Topics = []kmsg.CreateTopicsRequestTopic{newTopic(c.Topic, len(found.Brokers))}
	created, err := create.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, topic := range created.Topics {
		err := kerr.ErrorForCode(topic.ErrorCode)
		if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("it is missing, and must be created by hand: %w", err)
		}
	}
	return nil
}

// newTopic describes a topic that loses no acknowledged batch with one broker,
// if the cluster has more, and that takes batches while one is down.
func newTopic(name string, brokers int) kmsg.CreateTopicsRequestTopic {
	replicas := min(max(brokers, 1), maxReplicas)
	return kmsg.CreateTopicsRequestTopic{
		Topic:             name,
		NumPartitions:     topicPartitions,
		ReplicationFactor: int16(replicas),
		Configs: []kmsg.CreateTopicsRequestTopicConfig{
			{Name: "min.insync.replicas", Value: new(strconv.Itoa(max(replicas-1, 1)))},
			{Name: "retention.ms", Value: new(strconv.FormatInt(topicRetention.Milliseconds(), 10))},
		},
	}
}
