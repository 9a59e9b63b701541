package sqs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"unicode/utf8"

	watermillsqs "github.com/ThreeDotsLabs/watermill-aws/sqs"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"

	wire "github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/cloud"
)

const (
	// maxMessageBytes counts the body and the attributes. Every queue takes this much unless it was set lower.
	maxMessageBytes = 256 << 10
	// maxMetadata leaves two of SQS's ten attributes for the message's id and the mark of a reference.
	maxMetadata = 8
	// referenceAttribute marks a message whose body is a reference.
	referenceAttribute = "usher_body"
	referenceValue     = "s3"
)

var (
	// errUnreadable is wrapped by the error for a message that no further delivery will make readable.
	errUnreadable = errors.New("the message is unreadable")

	attributePattern = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)
	reservedPattern  = regexp.MustCompile(`(?i)^(aws\.|amazon\.|` + referenceAttribute + `$|` + watermillsqs.UUIDAttribute + `$)`)
	keyPattern       = regexp.MustCompile(`^[A-Za-z0-9_-]+/[0-9a-f-]{36}$`)
)

// reference stands in for a body that is in the bucket.
type reference struct {
	// Key is QUEUE/UUID, under the prefix for large messages.
	Key      string `json:"key"`
	Checksum string `json:"checksum"`
}

// sendable reports whether SQS takes the text as a body or an attribute's value.
func sendable(text string) bool {
	return text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	})
}

// attributeBytes returns what a message's attributes count towards its size, or an error if SQS would refuse them.
func attributeBytes(m *message.Message) (int, error) {
	const maxName = 256
	if len(m.Metadata) > maxMetadata {
		return 0, fmt.Errorf("the message has %d metadata keys, and the limit is %d", len(m.Metadata), maxMetadata)
	}
	if !sendable(m.UUID) {
		return 0, errors.New("the message's id is empty or not text")
	}
	dataType := len(watermillsqs.AWSStringDataType)
	size := len(watermillsqs.UUIDAttribute+m.UUID+referenceAttribute+referenceValue) + 2*dataType
	for name, value := range m.Metadata {
		if len(name) > maxName || !attributePattern.MatchString(name) || reservedPattern.MatchString(name) {
			return 0, fmt.Errorf("%q cannot name a message attribute", name)
		}
		if !sendable(value) {
			return 0, fmt.Errorf("attribute %s is empty or not text", name)
		}
		size += len(name) + dataType + len(value)
	}
	if size > maxMessageBytes/2 {
		return 0, fmt.Errorf("the message's attributes have %d bytes, and the limit is %d", size, maxMessageBytes/2)
	}
	return size, nil
}

// pack returns the message as SQS can carry it, after storing its body if need be. It leaves m as it is.
func (t *Transport) pack(ctx context.Context, q queue, m *message.Message) (*message.Message, error) {
	size, err := attributeBytes(m)
	switch {
	case err != nil:
		return nil, err
	case size+len(m.Payload) <= maxMessageBytes && sendable(string(m.Payload)):
		return m, nil
	case len(m.Payload) > wire.MaxBytes:
		return nil, fmt.Errorf("the message has %d bytes, and the limit is %d", len(m.Payload), wire.MaxBytes)
	case t.large == nil:
		return nil, fmt.Errorf("SQS cannot carry this body of %d bytes: set sqs.large_messages to s3://bucket/prefix", len(m.Payload))
	}
	ref := reference{Key: q.name + "/" + uuid.NewString(), Checksum: wire.Checksum(m.Payload)}
	ctx, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
	defer cancel()
	if err := t.large.Put(ctx, ref.Key, m.Payload); err != nil {
		return nil, err
	}
	body, err := json.Marshal(ref)
	packed := message.NewMessage(m.UUID, body)
	maps.Copy(packed.Metadata, m.Metadata)
	packed.Metadata.Set(referenceAttribute, referenceValue)
	return packed, err
}

// unpack returns the message that was published. From the dead-letter queue, which has nowhere further to send it,
// an unreadable one is returned as it stands.
func (t *Transport) unpack(ctx context.Context, q queue, d delivery) (*message.Message, error) {
	m := d.Copy()
	var err error
	if d.foreign {
		err = fmt.Errorf("%w: it lacks the attribute %s", errUnreadable, watermillsqs.UUIDAttribute)
	} else if m.Metadata.Get(referenceAttribute) != "" {
		m.Payload, err = t.fetch(ctx, q, m.Payload)
		delete(m.Metadata, referenceAttribute)
	}
	if errors.Is(err, errUnreadable) && q.kind == deadLetterQueue {
		return d.Copy(), nil
	}
	return m, err
}

func (t *Transport) fetch(ctx context.Context, q queue, body []byte) ([]byte, error) {
	var ref reference
	if json.Unmarshal(body, &ref) != nil || !keyPattern.MatchString(ref.Key) {
		return nil, fmt.Errorf("%w: its body is no reference", errUnreadable)
	}
	// The receiver may read more of the bucket than the sender, and must not do so on the sender's word.
	if !strings.HasPrefix(ref.Key, q.name+"/") && q.kind != deadLetterQueue {
		return nil, fmt.Errorf("%w: it refers to a body of another queue", errUnreadable)
	}
	if t.large == nil {
		return nil, errors.New("its body is in S3: give this process the sender's sqs.large_messages")
	}
	ctx, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
	defer cancel()
	content, err := t.large.Get(ctx, ref.Key, wire.MaxBytes)
	if errors.Is(err, cloud.ErrNoObject) {
		return nil, fmt.Errorf("%w: its body is not in %s", errUnreadable, t.large)
	} else if err == nil && wire.Checksum(content) != ref.Checksum {
		return nil, fmt.Errorf("%w: its body does not match its checksum", errUnreadable)
	}
	return content, err
}
