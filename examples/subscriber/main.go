// Subscriber receives Usher's webhooks, and prints a line for each workflow that starts or ends, or needs a person.
//
//	USHER_SUBSCRIPTIONS_ALLOW=127.0.0.1 USHER_ADMIN_TOKEN=a-token-of-your-own usher serve --sandbox
//	USHER_TOKEN=a-token-of-your-own go run ./examples/subscriber
//
// It subscribes itself, and unsubscribes at Ctrl-C. A real one is subscribed once and keeps its secret: give that in
// WEBHOOK_SECRET, and it needs no token, and gets what it missed while it was down.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

var (
	server = flag.String("server", "http://127.0.0.1:8080", "where Usher is")
	listen = flag.String("listen", "127.0.0.1:9090", "where Usher can reach this program")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	subscription := struct{ ID, Secret string }{Secret: os.Getenv("WEBHOOK_SECRET")}
	if subscription.Secret == "" {
		reply, err := call("POST", "/v1/subscriptions", fmt.Sprintf(
			`{"url": "http://%s/", "types": ["workflow.started", "workflow.ended", "task.referred"]}`, listener.Addr()))
		if err != nil {
			return err
		}
		if err := json.Unmarshal(reply, &subscription); err != nil {
			return err
		}
		defer func() {
			if _, err := call("DELETE", "/v1/subscriptions/"+subscription.ID, ""); err != nil {
				log.Print(err)
			}
		}()
	}
	verifier, err := standardwebhooks.NewWebhook(subscription.Secret)
	if err != nil {
		return err
	}
	log.Printf("listening on %s", listener.Addr())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	web := http.Server{Handler: &receiver{verifier: verifier, handled: map[string]bool{}}, ReadTimeout: time.Minute}
	if err := web.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

type receiver struct {
	verifier *standardwebhooks.Webhook
	mu       sync.Mutex
	// handled tells a repeat. A real subscriber stores the id in the transaction that does the event's work.
	handled map[string]bool
}

// cloudEvent holds the members that this subscriber reads. docs/events.md lists them all.
type cloudEvent struct {
	ID, Type, Subject string
	Data              struct {
		Data struct {
			Playbook, Status string
			Reasons          []string
		}
	}
}

func (rc *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The signature covers the bytes as they arrived, so it is checked before they are parsed.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 16<<20))
	if err != nil || rc.verifier.Verify(body, r.Header) != nil {
		http.Error(w, "the signature is wrong", http.StatusUnauthorized)
		return
	}
	var event cloudEvent
	if err := json.Unmarshal(body, &event); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	rc.mu.Lock()
	defer rc.mu.Unlock()
	if facts := event.Data.Data; !rc.handled[event.ID] {
		fmt.Println(event.Subject, event.Type, cmp.Or(facts.Playbook, facts.Status, strings.Join(facts.Reasons, ",")))
		rc.handled[event.ID] = true
	}
	w.WriteHeader(http.StatusNoContent) // only now, since any 2xx tells Usher to go on
}

func call(method, path, body string) ([]byte, error) {
	req, err := http.NewRequest(method, *server+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+os.Getenv("USHER_TOKEN"))
	res, err := (&http.Client{Timeout: time.Minute}).Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(res.Body)
	if res.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s", method, path, reply)
	}
	return reply, err
}
