package domain

import "strings"

// Reading is what a FileRead was of. Its value is the reason that the audit log gives.
type Reading string

// The readings.
const (
	// ReadOriginal is a file as it arrived: a document, an item of the inbox or a registry's reply.
	ReadOriginal Reading = "original_downloaded"
	// ReadContents is what was read from a document: its text, its fields or its history.
	ReadContents Reading = "contents_viewed"
	// ReadDraft is what was drafted for a manual step.
	ReadDraft Reading = "draft_downloaded"
)

// Stream names the stream that records a reading.
func (r Reading) Stream(id string) Stream { return NewStream(KindIncident, string(r)+"-"+id) }

// ReadingOf tells the reading from the stream of its FileRead.
func ReadingOf(s Stream) Reading {
	for _, r := range []Reading{ReadContents, ReadDraft} {
		if strings.HasPrefix(string(s), string(r.Stream(""))) {
			return r
		}
	}
	return ReadOriginal
}
