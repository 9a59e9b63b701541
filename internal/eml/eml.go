// Package eml reads mail as it really arrives: in any charset, with broken headers, and with parts that lie about
// what they are. It reads what it can, and refuses only what is no mail at all or is past a limit.
package eml

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The limits of a mail.
const (
	MaxBytes = 50 << 20
	MaxParts = 1000
	// MaxDepth counts parts within parts, and attached mails too.
	MaxDepth = 30
	// maxHeaderBytes bounds one part's headers, and maxValueBytes what is read of one header.
	maxHeaderBytes = 1 << 20
	maxValueBytes  = 16 << 10
	// maxTextBytes bounds what is read of a mail's text, and maxHTMLBytes of its markup.
	maxTextBytes = 256 << 10
	maxHTMLBytes = 4 << 20
	// maxWords bounds the encoded words that are decoded in one header.
	maxWords = 100
	// maxThread bounds the ids in Message.Thread.
	maxThread = 50
)

// Kind says who or what wrote a mail.
type Kind string

// The kinds of mail. Receipts for reading and for delivery count as automatic replies.
const (
	Written   Kind = "message"
	AutoReply Kind = "auto_reply"
	Bounce    Kind = "bounce"
)

// Message is a mail, read. All its text is valid UTF-8.
type Message struct {
	// From is the sender's address, as written. Nothing proves it.
	From     string
	FromName string
	ReplyTo  string
	Subject  string
	Kind     Kind
	// ID is the Message-ID without its brackets, and Thread those of the mails that this one answers, nearest first.
	ID     string
	Thread []string
	// Text is the body, from its HTML if it has no plain form.
	Text string
	// Attachments lists every part that has a file name, logos and signatures too. An attached mail counts once.
	// Documents picks what is worth reading.
	Attachments []Attachment
	// Failure is set on a bounce, and Answer on an answer to an invitation.
	Failure *Failure
	Answer  *Answer
	// Forged says that the receiving server found that the sender's domain disowns this mail (DMARC).
	Forged bool

	root *part
}

// Attachment is a file in a mail.
type Attachment struct {
	Name    string
	Content []byte
}

var (
	errNotMail  = errors.New("this is not a mail: it must start with headers such as From and Subject. Save the message as an .eml file")
	errOutlook  = errors.New("this is an Outlook or Office file, not an .eml file: save the message as .eml, or forward it")
	errTooLarge = fmt.Errorf("the mail is larger than the limit of %d MB", MaxBytes>>20)
	errTooMany  = fmt.Errorf("the mail has more than %d parts, parts more than %d deep, or large mails within mails", MaxParts, MaxDepth)
)

// Is reports whether a file starts as a mail does. Its first kilobytes are enough.
func Is(raw []byte) bool {
	h, _ := splitHeader(start(raw[:min(len(raw), maxHeaderBytes)]))
	return isMail(h)
}

func isMail(h header) bool {
	known := 0
	for _, name := range []string{"from", "to", "subject", "date", "received", "message-id", "mime-version", "return-path", "content-type", "delivered-to"} {
		if h.has(name) {
			known++
		}
	}
	return known >= 2 || strings.Contains(h.get("from"), "@")
}

// start returns a saved mail without what editors and mailbox formats put before it.
func start(raw []byte) []byte {
	if wide := byteOrder(raw); wide != nil {
		raw, _ = wide.NewDecoder().Bytes(raw) // bad units become U+FFFD
	}
	raw = bytes.TrimLeft(raw, "\ufeff \t\r\n")
	if head := raw[:min(len(raw), 2000)]; bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		raw = bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))
	} else if line, _ := cutLine(head); bytes.HasSuffix(line, []byte("\r")) { // line ends that were converted twice
		raw = bytes.ReplaceAll(raw, []byte("\r\r\n"), []byte("\r\n"))
	}
	// An mbox has a From line, and Apple Mail a line with the length.
	if line, rest := cutLine(raw); len(line) < 1000 && envelopeLine().Match(line) {
		return rest
	}
	return raw
}

var envelopeLine = pattern(`^(>?From +[^ :]|\d+ *$)`)

// Parse reads a mail. Past a limit, it returns what the headers say together with the error. The result may share
// memory with raw.
func Parse(raw []byte) (Message, error) {
	if bytes.HasPrefix(raw, []byte("\xd0\xcf\x11\xe0")) {
		return Message{}, errOutlook
	}
	if !Is(raw) {
		return Message{}, errNotMail
	}
	if len(raw) > MaxBytes {
		h, _ := splitHeader(start(raw[:maxHeaderBytes]))
		return read(&part{header: h}), errTooLarge
	}
	var t tree
	root := t.parse(start(raw), "text/plain", 0)
	if t.exceeded {
		return read(&part{header: root.header}), errTooMany
	}
	m := read(root)
	root.walk(func(p *part) {
		if p.name != "" && len(p.children) == 0 {
			m.Attachments = append(m.Attachments, Attachment{Name: p.name, Content: p.content()})
		}
	})
	m.classify()
	return m, nil
}

// read returns the sender, the subject and the text of a mail, or of a mail within one.
func read(root *part) Message {
	h := root.header
	m := Message{root: root, Kind: Written, Subject: title(root.decodeHeader(h.get("subject"))), Text: root.text()}
	m.FromName, m.From = root.address(h.get("from"))
	_, m.ReplyTo = root.address(h.get("reply-to"))
	if ids := messageIDs(h.get("message-id")); len(ids) > 0 {
		m.ID = ids[0]
	}
	earlier := messageIDs(h.get("references"))
	slices.Reverse(earlier)
	for _, id := range append(messageIDs(h.get("in-reply-to")), earlier...) {
		if len(m.Thread) < maxThread && !slices.Contains(m.Thread, id) {
			m.Thread = append(m.Thread, id)
		}
	}
	// A sender can add such a header too, so it is believed only when it speaks against the mail.
	m.Forged = dmarcFailed().MatchString(h.get("authentication-results"))
	return m
}

var (
	dmarcFailed = pattern(`(?i)(^|[;\s])dmarc\s*=\s*fail\b`)
	bracketedID = pattern(`<\s*([!-;=?-~]{1,500})\s*>`)
	bareID      = pattern(`^([!-;=?-~]{1,500})$`)
)

func messageIDs(value string) (ids []string) {
	found := bracketedID().FindAllStringSubmatch(value, -1)
	if found == nil {
		found = bareID().FindAllStringSubmatch(value, 1)
	}
	for _, match := range found {
		ids = append(ids, match[1])
	}
	return ids
}

// Fingerprint is the same for every copy of one mail, whatever headers and line ends it was given on its way. The
// Message-ID alone would not do: some programs repeat it, and anyone could use one up beforehand.
func (m Message) Fingerprint() string {
	sum := sha256.New()
	if m.root != nil {
		fmt.Fprintf(sum, "%q", []string{m.ID, strings.ToLower(m.From), oneLine(m.Subject), oneLine(m.root.header.get("date")), m.Text})
		var visit func(*part)
		visit = func(p *part) {
			if p.inner != nil {
				p.inner.walk(visit)
			} else if len(p.children) == 0 {
				fmt.Fprintf(sum, "%x", sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(string(p.content()), "\r", "")))))
			}
		}
		m.root.walk(visit)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
