package agents

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/domain/message"
)

// Files is a task's way to its workflow's sealed files. It works only while the task's lease lasts.
type Files interface {
	// Get returns a file that the task's snapshot names.
	Get(ctx context.Context, id string) ([]byte, error)
	// Put stores a file, and returns the id under which a delta can name it.
	Put(ctx context.Context, content []byte) (id string, err error)
}

// FileService is the control plane's side of Files.
type FileService interface {
	TaskFile(ctx context.Context, holder message.Holder, id string) ([]byte, error)
	StoreTaskFile(ctx context.Context, holder message.Holder, content []byte) (id string, err error)
}

var errNoFiles = errors.New("the agent was started without a file service")

type leasedFiles struct {
	service FileService
	holder  message.Holder
}

func (f leasedFiles) Get(ctx context.Context, id string) ([]byte, error) {
	if f.service == nil {
		return nil, errNoFiles
	}
	return f.service.TaskFile(ctx, f.holder, id)
}

func (f leasedFiles) Put(ctx context.Context, content []byte) (string, error) {
	if f.service == nil {
		return "", errNoFiles
	}
	return f.service.StoreTaskFile(ctx, f.holder, content)
}
