// segmentio/kafka-go, whose Reader has no static membership and always leaves on Close.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"
)

var (
	brokers = strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")
	group   = os.Getenv("GROUP")
	topic   = os.Getenv("TOPIC")
)

func main() {
	verbs := map[string]func() error{"consume": consume, "produce": produce, "describe": describe}
	if err := verbs[os.Args[1]](); err != nil {
		log.Fatal(err)
	}
}

func consume() error {
	running, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: brokers, GroupID: group, GroupTopics: strings.Split(topic, ","), ErrorLogger: log.Default(),
	})
	for {
		message, err := reader.FetchMessage(running)
		if running.Err() != nil {
			return reader.Close()
		}
		if err != nil {
			log.Print(err)
			continue
		}
		fmt.Println("record", message.Partition, message.Offset, string(message.Value))
		if err := reader.CommitMessages(running, message); err != nil {
			log.Print(err)
		}
	}
}

func produce() error {
	count, err := strconv.Atoi(os.Getenv("COUNT"))
	if err != nil {
		return err
	}
	messages := make([]kafka.Message, count)
	for n := range messages {
		messages[n].Value = []byte(strconv.Itoa(n))
	}
	writer := kafka.Writer{
		Addr: kafka.TCP(brokers...), Topic: topic, RequiredAcks: kafka.RequireAll, BatchTimeout: 10 * time.Millisecond,
	}
	if err := writer.WriteMessages(context.Background(), messages...); err != nil {
		return err
	}
	fmt.Println("produced", count)
	return writer.Close()
}

func describe() error {
	client := kafka.Client{Addr: kafka.TCP(brokers...)}
	response, err := client.DescribeGroups(context.Background(), &kafka.DescribeGroupsRequest{GroupIDs: []string{group}})
	if err != nil {
		return err
	}
	described := response.Groups[0]
	if described.Error != nil {
		return described.Error
	}
	fmt.Println("state", described.GroupState)
	for _, member := range described.Members {
		var numbers []string
		for _, assigned := range member.MemberAssignments.Topics {
			for _, partition := range slices.Sorted(slices.Values(assigned.Partitions)) {
				numbers = append(numbers, strconv.Itoa(partition))
			}
		}
		// This library does not show instance ids, and its default client id brings spaces into the member id.
		fmt.Println("member", url.PathEscape(member.MemberID), "-", cmp.Or(strings.Join(numbers, ","), "-"))
	}
	return nil
}
