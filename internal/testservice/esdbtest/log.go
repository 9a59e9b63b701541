package esdbtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"
)

type (
	event    = streams.ReadResp_ReadEvent_RecordedEvent
	proposal = streams.AppendReq_ProposedMessage
)

// overheadBytes stands for the header of a log record.
const overheadBytes = 83

// log holds events, which never change once they are in it. As on a real server, a position is an offset in bytes.
type log struct {
	mu      sync.Mutex
	all     []*event
	streams map[string][]*event
	// end is the position that the next event will take.
	end     uint64
	appends int
	grown   chan struct{}
}

func newLog() *log {
	l := &log{streams: map[string][]*event{}, grown: make(chan struct{})}
	l.write("$$$scavenges", propose("$metadata", `{"$maxAge":2592000}`))
	l.write("$user-admin", propose("$UserCreated", `{"loginName":"admin"}`))
	return l
}

func propose(eventType, data string) *proposal {
	return &proposal{
		Id:       &shared.UUID{Value: &shared.UUID_String_{String_: uuid.NewString()}},
		Metadata: map[string]string{"type": eventType, "content-type": "application/json"}, Data: []byte(data),
	}
}

func size(p *proposal) int { return len(p.Data) + len(p.CustomMetadata) + len(p.Metadata["type"]) }

// write commits events, and returns them. The caller holds the lock.
func (l *log) write(stream string, proposals ...*proposal) []*event {
	created := strconv.FormatInt(time.Now().UnixNano()/100, 10)
	for _, p := range proposals {
		e := &event{
			Id: p.Id, StreamIdentifier: &shared.StreamIdentifier{StreamName: []byte(stream)}, StreamRevision: uint64(len(l.streams[stream])),
			CommitPosition: l.end, PreparePosition: l.end, Data: p.Data, CustomMetadata: p.CustomMetadata,
			Metadata: map[string]string{"type": p.Metadata["type"], "content-type": p.Metadata["content-type"], "created": created},
		}
		l.end += uint64(overheadBytes + len(stream) + size(p))
		l.all, l.streams[stream] = append(l.all, e), append(l.streams[stream], e)
	}
	close(l.grown)
	l.grown = make(chan struct{})
	return l.all[len(l.all)-len(proposals):]
}

// interleave follows some appends with what else a shared server holds.
func (l *log) interleave(last *event) {
	stream := string(last.StreamIdentifier.StreamName)
	switch l.appends++; l.appends % 7 {
	case 1:
		l.write("$et-"+last.Metadata["type"], propose("$>", fmt.Sprintf("%d@%s", last.StreamRevision, stream)))
	case 3:
		l.write("$$"+stream, propose("$metadata", "{}"))
	case 4:
		l.write("workflow-of-another-application", propose(last.Metadata["type"], "{}"))
	case 6:
		l.transaction(3)
	}
}

// transaction writes events as the old TCP clients do: they share the position of a commit record that follows them.
func (l *log) transaction(n int) {
	proposals := make([]*proposal, n)
	for i := range proposals {
		proposals[i] = propose("OrderPlaced", `{"total":1}`)
	}
	for _, e := range l.write("order-1", proposals...) {
		e.CommitPosition = l.end
	}
	l.end += overheadBytes
}

func (l *log) addForeign(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; n > 0; n -= 5 {
		l.transaction(min(n, 5))
	}
}

// append commits events if the stream is as expected. It returns the stream as it stands after them, or else as it is.
func (l *log) append(options *streams.AppendReq_Options, proposals []*proposal) (stream []*event, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	name := string(options.GetStreamIdentifier().GetStreamName())
	stream = l.streams[name]
	// at is where the events would be, had they been written already.
	var at uint64
	switch expected := options.ExpectedStreamRevision.(type) {
	case *streams.AppendReq_Options_NoStream:
		ok = len(stream) == 0
	case *streams.AppendReq_Options_Revision:
		at = expected.Revision + 1
		ok = at == uint64(len(stream))
	default:
		ok = options.GetAny() != nil || len(stream) > 0
		at = uint64(max(0, len(stream)-len(proposals)))
	}
	if len(proposals) == 0 {
		return stream, ok
	}
	// A retry is known by its ids alone, and only at the expected revision: elsewhere an id may be used again.
	sameID := func(e *event, p *proposal) bool { return proto.Equal(e.Id, p.Id) }
	if end := at + uint64(len(proposals)); at < end && end <= uint64(len(stream)) && slices.EqualFunc(stream[at:end], proposals, sameID) {
		return stream[:end], true
	}
	if ok {
		written := l.write(name, proposals...)
		stream = l.streams[name]
		l.interleave(written[len(written)-1])
	}
	return stream, ok
}

func (l *log) stream(name string) []*event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.streams[name]
}

// snapshot returns $all, its end, and a channel that closes when it grows.
func (l *log) snapshot() (all []*event, end uint64, grown <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.all, l.end, l.grown
}

// locate returns the index of the first event at or after a position, and whether one is exactly there.
func locate(all []*event, p *streams.ReadReq_Options_Position) (int, bool) {
	return slices.BinarySearchFunc(all, p, func(e *event, p *streams.ReadReq_Options_Position) int {
		return cmp.Or(cmp.Compare(e.CommitPosition, p.CommitPosition), cmp.Compare(e.PreparePosition, p.PreparePosition))
	})
}
