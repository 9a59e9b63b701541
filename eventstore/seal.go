package eventstore

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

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
	_, err = j.ciphers.add(id, key)
	return err
}

func (j *Journal) workflowCipher(ctx context.Context, id domain.WorkflowID) (cipher.AEAD, error) {
	id = id.Root()
	if aead := j.ciphers.get(id); aead != nil {
		return aead, nil
	}
	key, err := j.keys.Get(ctx, string(id.Stream()))
	if err != nil {
		return nil, fmt.Errorf("key of workflow %s: %w", id, err)
	}
	return j.ciphers.add(id, key)
}

func (j *Journal) cipher(ctx context.Context, r *Record) (cipher.AEAD, error) {
	aead, err := j.workflowCipher(ctx, r.Workflow)
	if errors.Is(err, domain.ErrNotFound) {
		return nil, r.corrupt("missing_key", missingKey)
	}
	return aead, err
}

// MAC returns a keyed hash, which can stand in the clear for something that must not be guessed from it.
// The purpose keeps different uses apart.
func (j *Journal) MAC(purpose string, parts ...string) domain.Hash {
	b := appendField(make([]byte, 0, 256), purpose)
	for _, part := range parts {
		b = appendField(b, part)
	}
	mac := hmac.New(sha256.New, j.secret)
	mac.Write(b)
	return domain.Hash(mac.Sum(nil))
}

// PutFile seals and stores a file of a workflow, and returns its id. The same content gets the same id.
func (j *Journal) PutFile(ctx context.Context, owner domain.WorkflowID, content []byte) (string, error) {
	owner = owner.Root()
	aead, err := j.workflowCipher(ctx, owner)
	if err != nil {
		return "", err
	}
	// Encrypting under the workflow's key would not be repeatable, so the id is a keyed hash.
	sum := sha256.Sum256(content)
	id := j.MAC("file", string(owner), string(sum[:])).String()
	if err := j.files.Put(ctx, string(owner), id, aead.Seal(nil, nil, content, []byte(id))); err != nil {
		return "", fmt.Errorf("store a file of workflow %s: %w", owner, err)
	}
	return id, nil
}

// File returns the content of a workflow's file. One that is there and cannot be opened is domain.ErrCorrupt.
func (j *Journal) File(ctx context.Context, owner domain.WorkflowID, id string) ([]byte, error) {
	sealed, err := j.files.Get(ctx, string(owner.Root()), id)
	if err != nil {
		return nil, fmt.Errorf("file %s of workflow %s: %w", id, owner, err)
	}
	aead, err := j.workflowCipher(ctx, owner)
	if errors.Is(err, domain.ErrNotFound) {
		return nil, fmt.Errorf("%w: file %s of workflow %s: %s", domain.ErrCorrupt, id, owner, missingKey)
	}
	if err != nil {
		return nil, err
	}
	content, err := aead.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return nil, fmt.Errorf("%w: file %s of workflow %s has been changed", domain.ErrCorrupt, id, owner)
	}
	return content, nil
}

// cipherGeneration bounds the cipher cache at twice this many entries, of about 1 kB each.
const cipherGeneration = 4096

// cipherCache keeps the ciphers of recently used keys, dropping the older half when it is full.
type cipherCache struct {
	mu         sync.Mutex
	young, old map[domain.WorkflowID]cipher.AEAD
}

func (c *cipherCache) get(id domain.WorkflowID) cipher.AEAD {
	c.mu.Lock()
	defer c.mu.Unlock()
	if aead := c.young[id]; aead != nil {
		return aead
	}
	return c.old[id]
}

func (c *cipherCache) add(id domain.WorkflowID, key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("key of workflow %s: %w", id, err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || len(c.young) >= cipherGeneration {
		c.young, c.old = map[domain.WorkflowID]cipher.AEAD{}, c.young
	}
	c.young[id] = aead
	return aead, nil
}
