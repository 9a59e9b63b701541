package esdbtest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var errInvalidPosition = status.Error(codes.Unknown, "Trying to read from an invalid position.")

func (s *service) Read(request *streams.ReadReq, call streams.Streams_ReadServer) error {
	if err := s.current().admit(call); err != nil {
		return err
	}
	switch options := request.GetOptions(); {
	case options.GetAll() != nil && options.GetSubscription() != nil:
		return s.subscribe(options, call)
	case options.GetSubscription() != nil || options.GetFilter() != nil:
		return status.Error(codes.Unimplemented, "the test server subscribes only to $all, and filters only subscriptions")
	case options.GetAll() != nil:
		// Forwards, a read includes the event at its position. Backwards, it does not.
		all, end, _ := s.log.snapshot()
		at, err := start(options.GetAll(), all, end)
		if err != nil {
			return err
		}
		return sendRange(options, all, at, call)
	default:
		return s.readStream(options, call)
	}
}

// start returns the index in $all at which a call starts.
func start(options *streams.ReadReq_Options_AllOptions, all []*event, end uint64) (int, error) {
	p := options.GetPosition()
	switch {
	case options.GetEnd() != nil:
		return len(all), nil
	case p == nil:
		return 0, nil
	}
	at, found := locate(all, p)
	if !found && (p.CommitPosition != end || p.PreparePosition != end) {
		return 0, errInvalidPosition
	}
	return at, nil
}

// readStream includes the event at the given revision, in either direction.
func (s *service) readStream(options *streams.ReadReq_Options, call streams.Streams_ReadServer) error {
	from := options.GetStream()
	stream := s.log.stream(string(from.GetStreamIdentifier().GetStreamName()))
	if len(stream) == 0 {
		return call.Send(&streams.ReadResp{Content: &streams.ReadResp_StreamNotFound_{
			StreamNotFound: &streams.ReadResp_StreamNotFound{StreamIdentifier: from.GetStreamIdentifier()},
		}})
	}
	at := len(stream)
	if from.GetEnd() == nil && from.GetRevision() < uint64(len(stream)) {
		if at = int(from.GetRevision()); options.ReadDirection == streams.ReadReq_Options_Backwards {
			at++
		}
	}
	return sendRange(options, stream, at, call)
}

// sendRange sends the events from an index on, or those before it in reverse.
func sendRange(options *streams.ReadReq_Options, events []*event, at int, call streams.Streams_ReadServer) error {
	order := slices.All(events[at:])
	if options.ReadDirection == streams.ReadReq_Options_Backwards {
		order = slices.Backward(events[:at])
	}
	left := options.GetCount()
	for _, e := range order {
		if left == 0 {
			break
		}
		left--
		if err := send(e, call); err != nil {
			return err
		}
	}
	return nil
}

func send(e *event, call streams.Streams_ReadServer) error {
	return call.Send(&streams.ReadResp{Content: &streams.ReadResp_Event{Event: &streams.ReadResp_ReadEvent{
		Event: e, Position: &streams.ReadResp_ReadEvent_CommitPosition{CommitPosition: e.CommitPosition},
	}}})
}

// subscribe leaves out the event at its position.
func (s *service) subscribe(options *streams.ReadReq_Options, call streams.Streams_ReadServer) error {
	matches, every, err := compile(options.GetFilter())
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	all, end, grown := s.log.snapshot()
	at, err := start(options.GetAll(), all, end)
	if err != nil {
		return err
	}
	if options.GetAll().GetPosition() != nil {
		at++ // at the end, this skips the event that will take the position
	}
	confirmation := &streams.ReadResp_SubscriptionConfirmation{SubscriptionId: uuid.NewString()}
	if err := call.Send(&streams.ReadResp{Content: &streams.ReadResp_Confirmation{Confirmation: confirmation}}); err != nil {
		return err
	}
	if observe := s.current().onSubscribe; observe != nil {
		observe(options.GetAll().GetPosition().GetCommitPosition())
	}
	checkpoint := func(commit, prepare uint64) error {
		return call.Send(&streams.ReadResp{Content: &streams.ReadResp_Checkpoint_{
			Checkpoint: &streams.ReadResp_Checkpoint{CommitPosition: commit, PreparePosition: prepare},
		}})
	}
	for searched, live := 0, false; ; live = true {
		for ; at < len(all) && err == nil; at++ {
			e := all[at]
			if matches(e) {
				err = send(e, call)
			}
			if searched++; err == nil && every > 0 && searched%every == 0 {
				err = checkpoint(e.CommitPosition, e.PreparePosition)
			}
		}
		if err == nil && !live && every > 0 {
			// A real server has been seen to give the end of its log as a checkpoint, though the next event takes
			// that position: https://github.com/kurrent-io/KurrentDB/issues/4970. This one always does.
			err = checkpoint(end, end)
		}
		if err == nil && !live {
			err = call.Send(&streams.ReadResp{Content: &streams.ReadResp_CaughtUp_{CaughtUp: &streams.ReadResp_CaughtUp{}}})
		}
		if err != nil {
			return err
		}
		select {
		case <-grown:
			all, end, grown = s.log.snapshot()
		case <-call.Context().Done():
			return call.Context().Err()
		}
	}
}

// compile returns a filter's test, and how many events are searched between checkpoints. With no filter there are none.
func compile(filter *streams.ReadReq_Options_FilterOptions) (matches func(*event) bool, every int, err error) {
	if filter == nil {
		return func(*event) bool { return true }, 0, nil
	}
	expression, field := filter.GetEventType(), func(e *event) string { return e.Metadata["type"] }
	if expression == nil {
		expression, field = filter.GetStreamIdentifier(), func(e *event) string { return string(e.StreamIdentifier.StreamName) }
	}
	every = int(max(filter.GetMax(), 1) * max(filter.CheckpointIntervalMultiplier, 1))
	if expression.GetRegex() != "" {
		pattern, err := regexp.Compile(expression.Regex)
		return func(e *event) bool { return pattern.MatchString(field(e)) }, every, err
	}
	return func(e *event) bool {
		return slices.ContainsFunc(expression.GetPrefix(), func(prefix string) bool { return strings.HasPrefix(field(e), prefix) })
	}, every, nil
}
