package eventstore

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
)

// FileID names a file's content under its family's key. Whoever is given that key can then tell that a file is the one
// that an event cites, and once the key is destroyed the id confirms no guess.
func FileID(key, content []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(content)
	return hex.EncodeToString(mac.Sum(nil))
}

// PutFile seals and stores a file of a workflow, and returns its id. The same content gets the same id.
func (j *Journal) PutFile(ctx context.Context, owner domain.WorkflowID, content []byte) (string, error) {
	owner = owner.Root()
	aead, err := j.workflowCipher(ctx, owner)
	if err != nil {
		return "", err
	}
	key, err := j.Key(ctx, owner)
	if err != nil {
		return "", err
	}
	id := FileID(key, content)
	if err := j.files.Put(ctx, string(owner), id, aead.Seal(nil, nil, content, []byte(id))); err != nil {
		return "", fmt.Errorf("store a file of workflow %s: %w", owner, err)
	}
	return id, nil
}

// File returns the content of a workflow's file. One that is there and cannot be opened is domain.ErrCorrupt.
func (j *Journal) File(ctx context.Context, owner domain.WorkflowID, id string) ([]byte, error) {
	aead, keyErr := j.workflowCipher(ctx, owner)
	if keyErr != nil && !errors.Is(keyErr, domain.ErrNotFound) {
		return nil, keyErr
	}
	sealed, err := j.files.Get(ctx, string(owner.Root()), id)
	if err != nil {
		return nil, fmt.Errorf("file %s of workflow %s: %w", id, owner, err)
	}
	if keyErr != nil {
		return nil, fmt.Errorf("%w: file %s of workflow %s: %s", domain.ErrCorrupt, id, owner, missingKey)
	}
	content, err := aead.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return nil, fmt.Errorf("%w: file %s of workflow %s has been changed", domain.ErrCorrupt, id, owner)
	}
	return content, nil
}
