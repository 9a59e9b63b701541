package eml

import (
	"strings"
)

// Programs write these lines above what they quote or forward.
var (
	forwardLine = pattern(`(?i)^(-{2,} ?(forwarded message|forwarded by|weitergeleitete nachricht|message transféré|mensaje reenviado|messaggio inoltrato|` +
		`doorgestuurd bericht|mensagem encaminhada).*|(begin forwarded message|anfang der weitergeleiteten nachricht|début du message (réexpédié|transféré)|` +
		`inicio del mensaje reenviado|inizio messaggio inoltrato|begin doorgestuurd bericht) ?:)$`)
	originalLine = pattern(`(?i)^-{2,} ?(original message|ursprüngliche nachricht|message d'origine|mensaje original|messaggio originale|` +
		`oorspronkelijk bericht|mensagem original) ?-{2,}$`)
	wroteLine = pattern(`(?i)(^| )(wrote|a écrit|escribió|ha scritto|escreveu|napisał(\(a\))?|написал(а|\(а\))?|(schrieb|schreef|skrev)( .{1,200})?) ?:$`)
	dateLead  = pattern(`^(On|Le|Am|El|Il|Op|Em|Den) .*\d|\d:\d\d.*<$`)
	fromLine  = pattern(`(?i)^\*?(?:from|von|de|da|van|från|fra|od) ?:\*?\s*(.+)`)
	blockLine = pattern(`(?i)^\*?(sent|date|to|cc|subject|reply-to|gesendet|datum|an|betreff|envoyé|à|objet|enviado( el)?|fecha|para|asunto|inviato|data|a|` +
		`oggetto|verzonden|aan|onderwerp|assunto|skickat|till|ämne) ?:`)
	sentLine = pattern(`(?i)^\*?(sent|date|gesendet|datum|envoyé|enviado( el)?|fecha|inviato|data|verzonden|skickat) ?:`)
)

// passage is a mail's text, cut where an earlier mail begins.
type passage struct {
	// own is what the sender wrote, and earlier what follows it, less its marks of quotation.
	own, earlier []string
	forwarded    bool
}

func cutText(text string) (p passage) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		bare := unquote(line)
		if p.forwarded = forwardLine().MatchString(bare); p.forwarded || line == bare && (originalLine().MatchString(line) || startsBlock(lines[i:])) {
			for _, line := range lines[i:] {
				p.earlier = append(p.earlier, unquote(line))
			}
			break
		}
		switch last := len(p.own) - 1; {
		case line != bare:
		case wroteLine().MatchString(line) && last >= 0 && dateLead().MatchString(p.own[last]): // it was wrapped
			p.own = p.own[:last]
		case wroteLine().MatchString(line) && (strings.ContainsAny(line, "@0123456789") || i+1 < len(lines) && strings.HasPrefix(lines[i+1], ">")):
		default:
			p.own = append(p.own, line) // people also answer between and below what they quote
		}
	}
	return p
}

func unquote(line string) string {
	if strings.HasPrefix(line, ">") {
		return strings.TrimLeft(line, "> ")
	}
	return line
}

// startsBlock reports whether lines start with an earlier mail's sender and date. A web form's mail has a From line too.
func startsBlock(lines []string) bool {
	if !fromLine().MatchString(lines[0]) {
		return false
	}
	for _, line := range lines[1:min(len(lines), 5)] {
		if sentLine().MatchString(line) {
			return true
		}
	}
	return false
}

// Words returns what the sender wrote, without the earlier mails that a reply quotes. What is forwarded stays.
func (m Message) Words() string {
	p := cutText(m.Text)
	words := strings.Join(p.own, "\n")
	if m.passesOn(p) {
		words += "\n" + strings.Join(p.earlier, "\n")
	}
	if inner, ok := m.attached(); ok {
		words += "\n\n" + inner.Text
	}
	return tidy(words)
}

// passesOn reports whether an earlier mail in the text is forwarded, and not quoted by a reply.
func (m Message) passesOn(p passage) bool {
	return p.forwarded || forwardPrefix().MatchString(m.Subject) || !answerPrefix().MatchString(m.Subject) && len(m.Thread) == 0
}

// attached returns the first mail that is attached to this one.
func (m Message) attached() (Message, bool) {
	if m.root != nil {
		if p := m.root.find(func(p *part) bool { return p.inner != nil }); p != nil {
			return read(p.inner), true
		}
	}
	return Message{}, false
}

var mailtoLink = pattern(`(?i)\s*<mailto:[^<>]*>|\[mailto:([^\[\]]*)\]`)

// forwarded returns the mail that this one passes on, as an attachment or in its text.
func (m Message) forwarded() (Message, bool) {
	if inner, ok := m.attached(); ok {
		return inner, true
	}
	p := cutText(m.Text)
	if !m.passesOn(p) {
		return Message{}, false
	}
	for i, line := range p.earlier[:min(len(p.earlier), 5)] {
		if from := group(fromLine(), clip(line, 1000)); from != "" {
			var inner Message
			inner.FromName, inner.From = new(part).address(strings.ReplaceAll(mailtoLink().ReplaceAllString(from, "<$1>"), "<>", ""))
			rest := p.earlier[i+1:]
			for len(rest) > 0 && blockLine().MatchString(rest[0]) {
				rest = rest[1:]
			}
			inner.Text = strings.Join(rest, "\n")
			return inner, true
		}
	}
	return Message{}, false
}
