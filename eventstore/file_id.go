package eventstore

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// FileID names a file's content under its family's key. Whoever is given that key can then tell that a file is the one
// that an event cites, and once the key is destroyed the id confirms no guess.
func FileID(key, content []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(content)
	return hex.EncodeToString(mac.Sum(nil))
}
