package sandbox

import (
	"bytes"
	"encoding/base64"
	"io"
	"log"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"strings"
	"time"

	"github.com/emersion/go-smtp"
)

const (
	maxMailBytes  = 10 << 20
	maxRecipients = 100
	maxMailDepth  = 5
)

// Mail is a mail that the SMTP server received.
type Mail struct {
	ID string `json:"id"`
	// From and To are the envelope's, so they show where the mail would really go. Commas join several recipients.
	From      string `json:"from"`
	To        string `json:"to"`
	MessageID string `json:"message_id"`
	Subject   string `json:"subject"`
	// Text, HTML and Calendar are the bodies, without their transfer encoding.
	Text     string `json:"text"`
	HTML     string `json:"html,omitempty"`
	Calendar string `json:"calendar,omitempty"`
	// Attachments holds the names of the attached files.
	Attachments []string  `json:"attachments,omitempty"`
	ReceivedAt  time.Time `json:"received_at"`
}

func (Mail) keys() (unique, shared string) { return "", "" }

func smtpServer(inbox *table[Mail], faults *faults) *smtp.Server {
	srv := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &delivery{inbox: inbox, faults: faults}, nil
	}))
	srv.Domain, srv.EnableSMTPUTF8 = "sandbox.example", true
	srv.MaxMessageBytes, srv.MaxRecipients, srv.ReadTimeout = maxMailBytes, maxRecipients, readTimeout
	srv.ErrorLog = log.New(io.Discard, "", 0) // it logs only clients that hang up
	return srv
}

// delivery is one SMTP connection.
type delivery struct {
	inbox  *table[Mail]
	faults *faults
	from   string
	to     []string
}

func (d *delivery) Reset()        {}
func (d *delivery) Logout() error { return nil }

func (d *delivery) Mail(from string, _ *smtp.MailOptions) error {
	d.from, d.to = from, nil
	return nil
}

func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	d.to = append(d.to, to)
	return nil
}

func (d *delivery) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	received, err := parseMail(raw)
	if err != nil {
		return &smtp.SMTPError{Code: 554, Message: "the mail cannot be read"}
	}
	fault := d.faults.catch(ServiceSMTP, "")
	if !d.faults.delay(fault) {
		return &smtp.SMTPError{Code: 421, Message: "the sandbox is closing"}
	}
	if fault.acts() {
		_, err := d.inbox.insert(func(id string) Mail {
			received.ID, received.ReceivedAt = id, time.Now().UTC()
			received.From, received.To = d.from, strings.Join(d.to, ", ")
			return received
		})
		if err != nil {
			return &smtp.SMTPError{Code: 451, Message: "the mail cannot be stored"}
		}
	}
	if fault.Status != 0 {
		return &smtp.SMTPError{Code: fault.Status, Message: faultMessage}
	}
	return nil
}

func parseMail(raw []byte) (Mail, error) {
	msg, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return Mail{}, err
	}
	m := Mail{MessageID: msg.Header.Get("Message-ID"), Subject: decodeWords(msg.Header.Get("Subject"))}
	err = m.readPart(textproto.MIMEHeader(msg.Header), msg.Body, 0)
	return m, err
}

func decodeWords(header string) string {
	if decoded, err := new(mime.WordDecoder).DecodeHeader(header); err == nil {
		return decoded
	}
	return header
}

func (m *Mail) readPart(header textproto.MIMEHeader, body io.Reader, depth int) error {
	// A header that is missing or broken leaves plain text.
	kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if disposition, file, _ := mime.ParseMediaType(header.Get("Content-Disposition")); disposition == "attachment" {
		m.Attachments = append(m.Attachments, decodeWords(file["filename"]))
		return nil
	}
	if strings.HasPrefix(kind, "multipart/") && depth < maxMailDepth {
		for parts := multipart.NewReader(body, parameters["boundary"]); ; {
			part, err := parts.NextRawPart()
			if err == io.EOF { //nolint:errorlint // a mail that is cut short gives a wrapped one
				return nil
			}
			if err == nil {
				err = m.readPart(part.Header, part, depth+1)
			}
			if err != nil {
				return err
			}
		}
	}
	switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	text, err := io.ReadAll(body)
	switch kind {
	case "text/html":
		m.HTML = string(text)
	case "text/calendar":
		m.Calendar = string(text)
	default:
		m.Text += strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return err
}
