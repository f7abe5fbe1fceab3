// twmb/franz-go. Each of its two properties keeps a restarted static leader from joining again.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"
)

func main() {
	running, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	client, err := kgo.NewClient(options()...)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(running)
		fetches.EachRecord(func(record *kgo.Record) {
			fmt.Println("record", record.Partition, record.Offset, string(record.Value))
		})
		if running.Err() != nil {
			return
		}
		fetches.EachError(func(topic string, partition int32, err error) { log.Println(topic, partition, err) })
	}
}

func options() []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")...),
		kgo.ConsumerGroup(os.Getenv("GROUP")),
		kgo.ConsumeTopics(strings.Split(os.Getenv("TOPIC"), ",")...),
		kgo.WithLogger(kgo.BasicLogger(os.Stderr, kgo.LogLevelWarn, nil)),
	}
	if id := os.Getenv("KAFKA_GROUP_INSTANCE_ID"); id != "" {
		options = append(options, kgo.InstanceID(id))
	}
	if timeout, err := time.ParseDuration(os.Getenv("KAFKA_SESSION_TIMEOUT_MS") + "ms"); err == nil {
		options = append(options, kgo.SessionTimeout(timeout))
	}
	if interval, err := time.ParseDuration(os.Getenv("KAFKA_HEARTBEAT_INTERVAL_MS") + "ms"); err == nil {
		options = append(options, kgo.HeartbeatInterval(interval))
	}
	if slices.Contains(os.Args, "balancer=range") {
		options = append(options, kgo.Balancers(kgo.RangeBalancer()))
	}
	if slices.Contains(os.Args, "join-group-version=8") {
		versions := kversion.Stable()
		versions.SetMaxKeyVersion(11, 8)
		options = append(options, kgo.MaxVersions(versions))
	}
	return options
}
