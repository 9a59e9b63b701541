package eventstore

import (
	"crypto/cipher"
	"sync"

	"github.com/usher-onboarding/usher/domain"
)

// cipherGeneration bounds the cipher cache at twice this many entries, of about 1 kB each.
const cipherGeneration = 2048

// cipherCache keeps the ciphers of recently used keys, dropping the older half when it is full. A nil cipher stands
// for a key that has been destroyed.
type cipherCache struct {
	mu         sync.Mutex
	young, old map[domain.WorkflowID]cipher.AEAD
}

func (c *cipherCache) get(id domain.WorkflowID) (aead cipher.AEAD, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.find(id)
}

func (c *cipherCache) find(id domain.WorkflowID) (aead cipher.AEAD, known bool) {
	if aead, known = c.young[id]; !known {
		aead, known = c.old[id]
	}
	return aead, known
}

// put returns the cipher that stands. A key that was read just before its destruction does not come back.
func (c *cipherCache) put(id domain.WorkflowID, aead cipher.AEAD) cipher.AEAD {
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, known := c.find(id); known && earlier == nil {
		return nil
	}
	delete(c.old, id)
	if c.young == nil || len(c.young) >= cipherGeneration {
		delete(c.young, id)
		c.young, c.old = map[domain.WorkflowID]cipher.AEAD{}, c.young
	}
	c.young[id] = aead
	return aead
}
