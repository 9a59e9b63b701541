// Package esdb keeps the log in EventStoreDB 22.10 or later, which it may share with other applications.
package esdb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
)

// Log is an eventstore.Store on a server or a cluster. Several processes may have it open.
type Log struct {
	pool *pool
	// prefix starts the name of each of the log's streams on the server.
	prefix   string
	readOnly bool
	lastHead atomic.Pointer[headSearch]
}

// Option changes how a log is opened.
type Option func(*options)

type options struct {
	readOnly  bool
	namespace string
}

// ReadOnly makes every append fail.
func ReadOnly() Option { return func(o *options) { o.readOnly = true } }

// Namespace keeps a log apart from others on the same server. The default is "usher".
func Namespace(name string) Option { return func(o *options) { o.namespace = name } }

// namespacePattern leaves out the dot, so that no log's prefix is the start of another's.
var namespacePattern = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)

// Open connects to the server at an esdb:// or esdb+discover:// URL, and checks that the log can be read.
// No error holds the URL's password.
func Open(ctx context.Context, url string, opts ...Option) (*Log, error) {
	o := options{namespace: "usher"}
	for _, apply := range opts {
		apply(&o)
	}
	if !namespacePattern.MatchString(o.namespace) {
		return nil, fmt.Errorf("the EventStoreDB namespace %q must be 1 to 64 lower-case letters, digits and underscores", o.namespace)
	}
	config, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("the EventStoreDB URL: %w", err)
	}
	l := &Log{pool: newPool(config), prefix: o.namespace + ".", readOnly: o.readOnly}
	err = l.pool.do(ctx, func(ctx context.Context, c *client.Client) error {
		_, err := readAll(ctx, c, client.Backwards, client.End{}, 1)
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the log: %w", err), l.Close())
	}
	return l, nil
}

// Close ends the calls under way, waits for them, and closes the connections.
func (l *Log) Close() error {
	l.pool.close()
	return nil
}
