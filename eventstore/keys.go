package eventstore

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
	"hash"

	"github.com/usher-onboarding/usher/domain"
)

const missingKey = "its workflow's key is missing: restore the key store that belongs with this log"

// NewKey makes a workflow's key durable. Call it before the workflow's first record or file.
func (j *Journal) NewKey(ctx context.Context, id domain.WorkflowID) error {
	id = id.Root()
	key, err := j.keys.Create(ctx, string(id.Stream()))
	if err != nil {
		return fmt.Errorf("create the key of workflow %s: %w", id, err)
	}
	aead, err := newCipher(key)
	if err == nil {
		j.ciphers.put(id, aead)
	}
	return err
}

// Key returns the key of a workflow's family, with which others can open its records and files.
func (j *Journal) Key(ctx context.Context, id domain.WorkflowID) ([]byte, error) {
	key, err := j.keys.Get(ctx, string(id.Root().Stream()))
	if err != nil {
		return nil, fmt.Errorf("key of workflow %s: %w", id.Root(), err)
	}
	return key, nil
}

// Shred destroys the key of a workflow's family, and deletes its files. Doing it again is no error.
func (j *Journal) Shred(ctx context.Context, id domain.WorkflowID) error {
	id = id.Root()
	if err := j.keys.Destroy(ctx, string(id.Stream())); err != nil {
		return fmt.Errorf("destroy the key of workflow %s: %w", id, err)
	}
	j.Forget(id)
	if err := j.files.Delete(ctx, string(id)); err != nil {
		return fmt.Errorf("delete the files of workflow %s: %w", id, err)
	}
	return nil
}

// Forget drops from memory a key that is being destroyed, here or by another process.
func (j *Journal) Forget(id domain.WorkflowID) { j.ciphers.put(id.Root(), nil) }

func (j *Journal) workflowCipher(ctx context.Context, id domain.WorkflowID) (cipher.AEAD, error) {
	id = id.Root()
	aead, known := j.ciphers.get(id)
	if !known {
		key, err := j.Key(ctx, id)
		if err == nil {
			aead, err = newCipher(key)
		}
		if err != nil && !errors.Is(err, domain.ErrErased) {
			return nil, err
		}
		aead = j.ciphers.put(id, aead)
	}
	if aead == nil {
		return nil, domain.ErrErased
	}
	return aead, nil
}

func (j *Journal) cipher(ctx context.Context, r *Record) (cipher.AEAD, error) {
	aead, err := j.workflowCipher(ctx, r.Workflow)
	switch {
	case errors.Is(err, domain.ErrNotFound):
		return nil, r.corrupt("missing_key", missingKey)
	case errors.Is(err, domain.ErrCorrupt):
		return nil, r.corrupt("bad_seal", "its workflow's key has been changed")
	}
	return aead, err
}

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// MAC returns a keyed hash, which can stand in the clear for something that must not be guessed from it.
// The purpose keeps different uses apart.
func (j *Journal) MAC(purpose string, parts ...string) domain.Hash {
	b := appendField(make([]byte, 0, 256), purpose)
	for _, part := range parts {
		b = appendField(b, part)
	}
	mac := j.macs.Get().(hash.Hash)
	defer j.macs.Put(mac)
	mac.Reset()
	mac.Write(b)
	return domain.Hash(mac.Sum(b[:0]))
}
