package agents

import (
	"context"
	"errors"

	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/message"
)

// Memory is a task's way to long-term memory, for the parts that its role uses. It works only while the lease lasts.
type Memory func(ctx context.Context, q memory.Question) (memory.Answer, error)

// MemoryService is the control plane's side of Memory.
type MemoryService interface {
	Recall(ctx context.Context, holder message.Holder, q memory.Question) (memory.Answer, error)
}

func leasedMemory(service MemoryService, holder message.Holder) Memory {
	return func(ctx context.Context, q memory.Question) (memory.Answer, error) {
		if service == nil {
			return memory.Answer{}, errors.New("the agent was started without a memory service")
		}
		answer, err := service.Recall(ctx, holder, q)
		if err != nil {
			err = Fail("memory_unavailable", err)
		}
		return answer, err
	}
}
