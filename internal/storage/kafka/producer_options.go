package kafka

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// disableRejectedCompression turns compression off if err is due to it, and reports whether it has done so.
func (p *Producer) disableRejectedCompression(err error) bool {
	// Some brokers, such as Azure Event Hubs, blame the message format.
	isRejected := errors.Is(err, kerr.UnsupportedCompressionType) || errors.Is(err, kerr.UnsupportedForMessageFormat)
	if !isRejected || p.compression == "none" {
		return false
	}
	p.compression = "none"
	p.config.Log.Warn("Kafka rejects the compression type, so clicks are sent uncompressed; "+
		"set --kafka-compression to none or another type", "error", err)
	return true
}

func (p *Producer) clientOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.DefaultProduceTopic(p.config.Topic),
		kgo.ProducerBatchCompression(codecNamed(p.compression), kgo.NoCompression()),
		kgo.ProducerLinger(0),
		kgo.ProduceRequestTimeout(requestTimeout),
		// An idempotent write cannot be abandoned once it is sent. It is also not needed, because the database
		// ignores duplicate batches.
		kgo.DisableIdempotentWrite(),
		// Messages have no key, so that a very popular link does not overload one partition.
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
	}
}

func codecNamed(name string) kgo.CompressionCodec {
	switch name {
	case "none":
		return kgo.NoCompression()
	case "gzip":
		return kgo.GzipCompression()
	case "lz4":
		return kgo.Lz4Compression()
	case "zstd":
		return kgo.ZstdCompression()
	default:
		return kgo.SnappyCompression()
	}
}
