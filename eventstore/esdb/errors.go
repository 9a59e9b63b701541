package esdb

import (
	"errors"
	"fmt"
	"strings"

	client "github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/usher-onboarding/usher/eventstore"
)

var errClosed = errors.New("the log is closed")

// lasting marks an error that trying again will not mend. Any other may pass.
type lasting struct{ error }

func (e lasting) Unwrap() error { return e.error }

func lasts(err error) bool {
	_, ok := errors.AsType[lasting](err)
	return ok
}

// hasCode unwraps, which the client's FromError does not.
func hasCode(err error, code client.ErrorCode) bool {
	e, ok := errors.AsType[*client.Error](err)
	return ok && e.Code() == code
}

// streamNotFound tells a missing stream from a follower's refusal, which can come with the same code.
func streamNotFound(err error) bool {
	return hasCode(err, client.ErrorCodeResourceNotFound) && status.Code(err) != codes.NotFound
}

// classify marks the server's refusals as lasting. It goes by the gRPC status, because the client wraps only some.
func classify(err error) error {
	if err == nil || lasts(err) {
		return err
	}
	switch status.Code(err) {
	case codes.Unauthenticated:
		return lasting{fmt.Errorf("check the user and password in the URL, which are sent only over TLS: %w", err)}
	case codes.PermissionDenied:
		return lasting{fmt.Errorf("the URL's user must be allowed to read $all, and to read and write Usher's streams: %w", err)}
	case codes.InvalidArgument, codes.Unimplemented, codes.FailedPrecondition:
		return lasting{err}
	case codes.Unknown:
		// The server has no code for this, and its releases word it differently.
		if strings.Contains(strings.ToLower(strings.ReplaceAll(err.Error(), " ", "")), "invalidposition") {
			return lasting{eventstore.ErrBadPosition}
		}
	}
	return err
}
