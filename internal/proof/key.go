// Package proof makes the log tamper-evident: it keeps a Merkle tree over the records' hashes, signs checkpoints of
// it, proves that a record is in it, and checks a log against them. docs/format.md gives the formats.
package proof

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Key is the public key of one log.
type Key struct {
	note.Verifier
	text string
}

func (k Key) String() string { return k.text }

// signer is the private key. It is a note.Signer.
type signer struct {
	Key
	private ed25519.PrivateKey
}

func (s signer) Sign(text []byte) ([]byte, error) { return ed25519.Sign(s.private, text), nil }

func newSigner(seed []byte) (signer, error) {
	if len(seed) != ed25519.SeedSize {
		return signer{}, errors.New("the signing key is damaged: restore the key store")
	}
	private := ed25519.NewKeyFromSeed(seed)
	public := private.Public().(ed25519.PublicKey)
	sum := sha256.Sum256(public)
	text, err := note.NewEd25519VerifierKey("usher/"+hex.EncodeToString(sum[:8]), public)
	if err != nil {
		return signer{}, err
	}
	verifier, err := note.NewVerifier(text)
	return signer{Key{verifier, text}, private}, err
}

var keyPattern = regexp.MustCompile(`usher/[0-9a-f]{16}\+[0-9a-f]{8}\+[A-Za-z0-9+/]{44}`)

// ReadKey takes a key, or the name of a file that holds one among any other text.
func ReadKey(keyOrPath string) (Key, error) {
	text, err := readText(keyOrPath)
	switch {
	case err != nil && strings.Contains(keyOrPath, "+"):
		return parseKey(keyOrPath)
	case err != nil:
		return Key{}, fmt.Errorf("the key is neither the line that usher audit key prints, nor a file that can be read: %w", err)
	}
	key, err := parseKey(text)
	if err != nil {
		return key, fmt.Errorf("%s: %w", keyOrPath, err)
	}
	return key, nil
}

func parseKey(text string) (Key, error) {
	// A mail program may have wrapped the line.
	found := keyPattern.FindAllString(strings.Join(strings.Fields(text), ""), -1)
	if len(found) == 0 {
		return Key{}, errors.New("there is no whole key here: one looks like usher/NAME+ID+LETTERS, and usher audit key prints it")
	}
	for _, other := range found {
		if other != found[0] {
			return Key{}, errors.New("there are several keys here: give one")
		}
	}
	verifier, err := note.NewVerifier(found[0])
	if err != nil {
		return Key{}, errors.New("the key does not match its own checksum, so it was changed in copying")
	}
	return Key{verifier, found[0]}, nil
}

// maxTextBytes bounds a file that holds a key or a checkpoint.
const maxTextBytes = 64 << 10

// readText takes UTF-8, and UTF-16 as PowerShell saves it.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	if err == nil && len(text) > maxTextBytes {
		err = fmt.Errorf("%s is too large to be a key or a checkpoint", path)
	}
	return string(text), err
}

// Open returns the text of a note that the key has signed. Its errors complete a sentence about the note.
func (k Key) Open(signed []byte) (string, error) {
	n, err := note.Open(signed, note.VerifierList(k))
	if other, ok := errors.AsType[*note.UnverifiedNoteError](err); ok {
		return "", fmt.Errorf("is signed by %.40q, and not by the key of %s", other.Note.UnverifiedSigs[0].Name, k.Name())
	} else if _, ok := errors.AsType[*note.InvalidSignatureError](err); ok {
		return "", errors.New("does not match its signature, so it has been changed")
	} else if err != nil {
		return "", errors.New("is not a signed note, or has been cut short")
	}
	return n.Text, nil
}
