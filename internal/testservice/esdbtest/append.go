package esdbtest

import (
	"errors"
	"io"
	"strconv"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

var errCut = status.Error(codes.Unavailable, "the connection was cut")

func (s *service) Append(call streams.Streams_AppendServer) error {
	settings := s.current()
	if err := settings.admit(call); err != nil {
		return err
	}
	first, err := call.Recv()
	if err != nil {
		return err
	}
	options := first.GetOptions()
	name := string(options.GetStreamIdentifier().GetStreamName())
	if name == "" || options.ExpectedStreamRevision == nil {
		return status.Error(codes.InvalidArgument, "an append starts with its stream and its expected revision")
	}
	proposals, err := receive(call, settings.maxAppendBytes)
	if err != nil {
		return err
	}
	fault := NoFault
	if settings.onAppend != nil {
		fault = settings.onAppend(name)
	}
	if fault == LoseRequest {
		s.DropConnections()
		return errCut
	}
	stream, ok := s.log.append(options, proposals)
	if fault == LoseReply {
		s.DropConnections()
		return errCut
	}
	if !ok {
		return call.SendAndClose(wrongVersion(options, stream))
	}
	return call.SendAndClose(success(stream))
}

// receive ends the call as soon as it is too large, without waiting for the rest.
func receive(call streams.Streams_AppendServer, maxBytes int) (proposals []*proposal, err error) {
	for bytes := 0; ; {
		request, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return proposals, nil
		} else if err != nil {
			return nil, err
		}
		p := request.GetProposedMessage()
		if p.GetId() == nil || p.Metadata["type"] == "" || p.Metadata["content-type"] == "" {
			return nil, status.Error(codes.InvalidArgument, "an event needs an id, a type and a content type")
		}
		if bytes += size(p); bytes > maxBytes {
			call.SetTrailer(metadata.Pairs("exception", "maximum-append-size-exceeded", "maximum-append-size", strconv.Itoa(maxBytes)))
			return nil, status.Errorf(codes.InvalidArgument, "Maximum Append Size of %d Exceeded.", maxBytes)
		}
		proposals = append(proposals, p)
	}
}

func success(stream []*event) *streams.AppendResp {
	s := &streams.AppendResp_Success{
		CurrentRevisionOption: &streams.AppendResp_Success_NoStream{NoStream: &shared.Empty{}},
		PositionOption:        &streams.AppendResp_Success_NoPosition{NoPosition: &shared.Empty{}},
	}
	if len(stream) > 0 {
		last := stream[len(stream)-1]
		s.CurrentRevisionOption = &streams.AppendResp_Success_CurrentRevision{CurrentRevision: last.StreamRevision}
		s.PositionOption = &streams.AppendResp_Success_Position{
			Position: &streams.AppendResp_Position{CommitPosition: last.CommitPosition, PreparePosition: last.PreparePosition},
		}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_Success_{Success: s}}
}

func wrongVersion(options *streams.AppendReq_Options, stream []*event) *streams.AppendResp {
	w := &streams.AppendResp_WrongExpectedVersion{
		CurrentRevisionOption:  &streams.AppendResp_WrongExpectedVersion_CurrentNoStream{CurrentNoStream: &shared.Empty{}},
		ExpectedRevisionOption: &streams.AppendResp_WrongExpectedVersion_ExpectedRevision{ExpectedRevision: options.GetRevision()},
	}
	if len(stream) > 0 {
		w.CurrentRevisionOption = &streams.AppendResp_WrongExpectedVersion_CurrentRevision{CurrentRevision: uint64(len(stream) - 1)}
	}
	if options.GetNoStream() != nil {
		w.ExpectedRevisionOption = &streams.AppendResp_WrongExpectedVersion_ExpectedNoStream{ExpectedNoStream: &shared.Empty{}}
	} else if options.GetStreamExists() != nil {
		w.ExpectedRevisionOption = &streams.AppendResp_WrongExpectedVersion_ExpectedStreamExists{ExpectedStreamExists: &shared.Empty{}}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_WrongExpectedVersion_{WrongExpectedVersion: w}}
}
