package eventstore

import (
	"bytes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/domain"
)

// ErrMasterKey says that a stored key is wrapped by a master key that was not given. The key itself is intact.
var ErrMasterKey = errors.New("the master key is missing or wrong")

// masterIDBytes is the length of the name with which a wrapped key begins.
const masterIDBytes = 8

// MasterKeys wrap the keys in a key store. The first wraps, and any may unwrap, which is what lets one be replaced
// while servers run. The zero value has one key that everybody knows.
type MasterKeys struct{ ring []masterKey }

type masterKey struct {
	id   []byte
	aead cipher.AEAD
}

var unprotected = NewMasterKeys("")

// NewMasterKeys derives master keys from secrets, which must be random: they are not stretched as a password would be.
func NewMasterKeys(secrets ...string) MasterKeys {
	var m MasterKeys
	for _, secret := range secrets {
		// Neither call can fail at these lengths.
		derived, _ := hkdf.Key(sha256.New, []byte(secret), nil, "usher master key", KeyBytes+masterIDBytes)
		aead, _ := newCipher(derived[:KeyBytes])
		m.ring = append(m.ring, masterKey{id: derived[KeyBytes:], aead: aead})
	}
	return m
}

func (m MasterKeys) keys() []masterKey {
	if len(m.ring) == 0 {
		return unprotected.ring
	}
	return m.ring
}

// Wrap seals a key, so that it opens under no other id.
func (m MasterKeys) Wrap(id string, key []byte) []byte {
	first := m.keys()[0]
	return first.aead.Seal(bytes.Clone(first.id), nil, key, []byte(id))
}

// Current reports whether a key is wrapped by the first master key.
func (m MasterKeys) Current(wrapped []byte) bool { return bytes.HasPrefix(wrapped, m.keys()[0].id) }

// Unwrap opens a wrapped key.
func (m MasterKeys) Unwrap(id string, wrapped []byte) ([]byte, error) {
	for _, master := range m.keys() {
		if sealed, ok := bytes.CutPrefix(wrapped, master.id); ok {
			key, err := master.aead.Open(nil, nil, sealed, []byte(id))
			if err != nil {
				return nil, fmt.Errorf("%w: key %s has been changed", domain.ErrCorrupt, id)
			}
			return key, nil
		}
	}
	return nil, fmt.Errorf("%w: key %s is wrapped by another", ErrMasterKey, id)
}
