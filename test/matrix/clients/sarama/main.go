// IBM/sarama, in the usual loop around Consume.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/IBM/sarama"
)

func main() {
	sarama.Logger = log.Default()
	running, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	brokers := strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")
	group, err := sarama.NewConsumerGroup(brokers, os.Getenv("GROUP"), config())
	if err != nil {
		log.Fatal(err)
	}
	defer group.Close()
	for running.Err() == nil {
		if err := group.Consume(running, strings.Split(os.Getenv("TOPIC"), ","), printer{}); err != nil {
			log.Print(err)
		}
	}
}

func config() *sarama.Config {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Group.InstanceId = os.Getenv("KAFKA_GROUP_INSTANCE_ID")
	if timeout, err := time.ParseDuration(os.Getenv("KAFKA_SESSION_TIMEOUT_MS") + "ms"); err == nil {
		config.Consumer.Group.Session.Timeout = timeout
	}
	if interval, err := time.ParseDuration(os.Getenv("KAFKA_HEARTBEAT_INTERVAL_MS") + "ms"); err == nil {
		config.Consumer.Group.Heartbeat.Interval = interval
	}
	return config
}

type printer struct{}

func (printer) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (printer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (printer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for {
		select {
		case message, open := <-claim.Messages():
			if !open {
				return nil
			}
			fmt.Println("record", message.Partition, message.Offset, string(message.Value))
			session.MarkMessage(message, "")
		case <-session.Context().Done():
			return nil
		}
	}
}
