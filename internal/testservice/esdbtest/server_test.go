package esdbtest_test

import (
	"errors"
	"io"
	"testing"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice/esdbtest"
)

func connect(t *testing.T) *esdb.Client {
	config, err := esdb.ParseConnectionString(esdbtest.Start(t).URL())
	require.NoError(t, err)
	config.Logger = nil
	client, err := esdb.NewClient(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func event(name string) esdb.EventData {
	return esdb.EventData{EventID: uuid.NewSHA1(uuid.Nil, []byte(name)), EventType: name}
}

func collect(read *esdb.ReadStream, err error) (events []*esdb.RecordedEvent, _ error) {
	for err == nil {
		var e *esdb.ResolvedEvent
		if e, err = read.Recv(); err == nil {
			events = append(events, e.Event)
		}
	}
	if errors.Is(err, io.EOF) {
		return events, nil
	}
	return nil, err
}

func types(events []*esdb.RecordedEvent) (names string) {
	for _, e := range events {
		names += e.EventType
	}
	return names
}

func TestRevisionsAndRetries(t *testing.T) {
	client := connect(t)
	for i, c := range []struct {
		expected esdb.ExpectedRevision
		events   string
		refused  bool
	}{
		{esdb.StreamExists{}, "a", true},
		{esdb.Revision(0), "a", true},
		{esdb.NoStream{}, "ab", false},
		{esdb.NoStream{}, "ab", false}, // a retry
		{esdb.NoStream{}, "ax", true},  // only partly one
		{esdb.Revision(0), "x", true},
		{esdb.Revision(1), "a", false}, // an id is not a unique key
		{esdb.Any{}, "c", false},
		{esdb.Any{}, "c", false},       // a retry
		{esdb.Revision(0), "b", false}, // a retry, though the stream has moved on
	} {
		var events []esdb.EventData
		for _, name := range c.events {
			events = append(events, event(string(name)))
		}
		_, err := client.AppendToStream(t.Context(), "s", esdb.AppendToStreamOptions{ExpectedRevision: c.expected}, events...)
		if c.refused {
			require.ErrorContains(t, err, "WrongExpectedVersion", i)
		} else {
			require.NoError(t, err, i)
		}
	}
	for want, options := range map[string]esdb.ReadStreamOptions{
		"abac": {},
		"ac":   {From: esdb.Revision(2)},
		"":     {From: esdb.Revision(9)},
		"caba": {From: esdb.End{}, Direction: esdb.Backwards},
		"ba":   {From: esdb.Revision(1), Direction: esdb.Backwards},
	} {
		events, err := collect(client.ReadStream(t.Context(), "s", options, 10))
		require.NoError(t, err)
		require.Equal(t, want, types(events))
	}
	_, err := collect(client.ReadStream(t.Context(), "absent", esdb.ReadStreamOptions{}, 1))
	require.ErrorContains(t, err, "is not found")
}

func TestPositionsInAll(t *testing.T) {
	client := connect(t)
	for _, name := range "abcdefg" {
		_, err := client.AppendToStream(t.Context(), "s", esdb.AppendToStreamOptions{}, event(string(name)))
		require.NoError(t, err)
	}
	all, err := collect(client.ReadAll(t.Context(), esdb.ReadAllOptions{}, 100))
	require.NoError(t, err)
	require.Contains(t, types(all), "a$>bc$metadataddefOrderPlaced", "others' events lie between")
	for i := 1; i < len(all); i++ {
		require.Greater(t, all[i].Position.Prepare, all[i-1].Position.Prepare+1)
		forwards, err := collect(client.ReadAll(t.Context(), esdb.ReadAllOptions{From: all[i].Position}, 1))
		require.NoError(t, err)
		require.Equal(t, all[i:i+1], forwards)
		backwards, err := collect(client.ReadAll(t.Context(), esdb.ReadAllOptions{From: all[i].Position, Direction: esdb.Backwards}, 1))
		require.NoError(t, err)
		require.Equal(t, all[i-1:i], backwards)
	}

	subscription, err := client.SubscribeToAll(t.Context(), esdb.SubscribeToAllOptions{
		From: all[2].Position, Filter: &esdb.SubscriptionFilter{Type: esdb.StreamFilterType, Regex: "^s$"}, MaxSearchWindow: 4,
	})
	require.NoError(t, err)
	defer subscription.Close()
	heard := ""
	for message := subscription.Recv(); message.CaughtUp == nil; message = subscription.Recv() {
		require.Nil(t, message.SubscriptionDropped)
		if message.CheckPointReached != nil {
			heard += "."
		} else {
			heard += message.EventAppeared.Event.EventType
		}
	}
	require.Equal(t, "bc.def.g..", heard)
}
