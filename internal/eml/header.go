package eml

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
)

// header holds the first value of each field, unfolded but not decoded, by its name in lower case.
type header map[string]string

func (h header) get(name string) string { return h[name] }

func (h header) has(name string) bool {
	_, ok := h[name]
	return ok
}

func cutLine(data []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(data, []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r")), rest
}

// fieldName returns the name that a line starts with, or "" if the line starts no field.
func fieldName(line []byte) (name string, value []byte) {
	const longest = 100
	colon := bytes.IndexByte(line[:min(len(line), longest)], ':')
	if colon <= 0 {
		return "", nil
	}
	written := bytes.TrimRight(line[:colon], " \t")
	if bytes.ContainsFunc(written, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"<>{},;`, r) }) {
		return "", nil
	}
	return strings.ToLower(string(written)), line[colon+1:]
}

// splitHeader ends the headers at an empty line. A line that is no field ends them too, unless fields follow it: then
// it is a value that was folded with no indent.
func splitHeader(data []byte) (h header, body []byte) {
	h = header{}
	var name string
	var value []byte
	keep := func() {
		if name != "" && !h.has(name) {
			h[name] = string(bytes.Trim(value, " \t"))
		}
	}
	defer keep()
	for body = data; len(body) > 0 && len(data)-len(body) < maxHeaderBytes; {
		line, rest := cutLine(body)
		next, first := fieldName(line)
		switch {
		case len(line) == 0:
			return h, rest
		case next != "":
			keep()
			name, value = next, append(value[:0], first[:min(len(first), maxValueBytes)]...)
		case name == "":
			return h, body
		case line[0] == ' ' || line[0] == '\t':
			value = append(value, line[:min(len(line), max(0, maxValueBytes-len(value)))]...)
		case !bytes.HasPrefix(line, []byte("--")) && (fieldFollows(rest) || bytes.HasSuffix(value, []byte(";"))):
			if len(value)+len(line) < maxValueBytes {
				value = append(append(value, ' '), line...)
			}
		default:
			return h, body
		}
		body = rest
	}
	return h, body
}

var commonField = pattern(`^(from|to|cc|subject|date|received|message-id|mime-version|reply-to|(content|x|list)-.+)$`)

func fieldFollows(data []byte) bool {
	const within = 10
	data = data[:min(len(data), maxValueBytes)]
	for range within {
		line, rest := cutLine(data)
		if name, _ := fieldName(line); len(line) == 0 || commonField().MatchString(name) {
			return len(line) > 0
		}
		data = rest
	}
	return false
}

// parameters are those of a Content-Type or a Content-Disposition, undecoded.
type parameters map[string]string

var parameter = pattern(`([\w*.-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))`)

// splitParameters takes values with no quotes around their spaces, and parameters with no semicolon between them.
func splitParameters(value string) (string, parameters) {
	end := strings.IndexAny(value+";", "; \t(")
	params := parameters{}
	for rest := value[end:]; ; {
		at := parameter().FindStringSubmatchIndex(rest)
		if at == nil {
			return strings.ToLower(strings.Trim(value[:end], `"`)), params
		}
		name := strings.ToLower(rest[at[2]:at[3]])
		var text string
		if at[4] >= 0 {
			text = unescape.Replace(rest[at[4]:at[5]])
		} else {
			text = rest[at[6]:at[7]]
			if space := strings.IndexAny(text, " \t"); space >= 0 && (name == "charset" || name == "boundary" || name == "format") {
				text, at[1] = text[:space], at[6]+space
			}
		}
		if _, repeated := params[name]; !repeated {
			params[name] = strings.TrimRight(text, " \t")
		}
		rest = rest[at[1]:]
	}
}

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// parameter decodes a value that may be split and encoded as in RFC 2231, or be made of encoded words.
func (p *part) parameter(params parameters, name string) string {
	var joined []byte
	var charset string
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		piece, encoded := params[key+"*"]
		if !encoded && i == 0 {
			piece, encoded = params[name+"*"]
		}
		if !encoded {
			plain, ok := params[key]
			if !ok && i > 0 {
				break
			}
			joined = append(joined, plain...)
			continue
		}
		if fields := strings.SplitN(piece, "'", 3); len(joined) == 0 && len(fields) == 3 {
			charset, piece = fields[0], fields[2]
		}
		joined = appendUnescaped(joined, []byte(piece), '%')
	}
	if charset != "" {
		return Decode(joined, charset)
	}
	return p.decodeHeader(cmp.Or(string(joined), params[name]))
}

var encodedWord = pattern(`=\?([\w.:-]*)(?:\*[\w-]*)?\?([bBqQ])\?(.*?)\?=`)

// decodeHeader decodes encoded words wherever they stand. Neighbours are joined first, as a character may span two.
func (p *part) decodeHeader(value string) string {
	var out strings.Builder
	var pending []byte
	var charset string
	flush := func() {
		out.WriteString(Decode(pending, charset))
		pending = pending[:0]
	}
	end := 0
	for _, at := range encodedWord().FindAllStringSubmatchIndex(value, maxWords) {
		between, label, text := value[end:at[0]], value[at[2]:at[3]], value[at[6]:at[7]]
		if end == 0 || strings.TrimSpace(between) != "" {
			flush()
			out.WriteString(Decode([]byte(between), p.charset()))
		} else if !strings.EqualFold(label, charset) || bytes.HasSuffix(pending, []byte("\x1b(B")) || isUTF7(label) {
			flush()
		}
		if charset, end = label, at[1]; value[at[4]]|0x20 == 'b' {
			pending = append(pending, decodeBase64([]byte(text))...)
		} else {
			pending = appendUnescaped(pending, []byte(strings.ReplaceAll(text, "_", " ")), '=')
		}
	}
	flush()
	out.WriteString(Decode([]byte(value[end:]), p.charset()))
	return out.String()
}

var (
	quotedName  = pattern(`"(?:[^"\\]|\\.)*"`)
	comment     = pattern(`\([^()]*\)`)
	angled      = pattern(`<([^<>]*)>`)
	bareAddress = pattern(`(?:"[^"]*"|[^\s<>(),;:"@\[\]]+)@[^\s<>(),;:"@]+`)
	spacedSign  = pattern(`\s*([@.])\s*`)
)

// address returns the first mailbox of a header. What stands in quotes, comments or encoded words is never taken for
// the address while there is another, since that is how a name poses as one.
func (p *part) address(value string) (name, address string) {
	blank := func(s string) string { return strings.Repeat(" ", len(s)) }
	outside := quotedName().ReplaceAllStringFunc(encodedWord().ReplaceAllStringFunc(value, blank), blank)
	for range 3 { // comments nest
		outside = comment().ReplaceAllStringFunc(outside, blank)
	}
	bare, angle := bareAddress().FindStringIndex(outside), angled().FindStringSubmatchIndex(outside)
	switch {
	case angle != nil && (bare == nil || bare[1] > angle[0] || !strings.Contains(outside[bare[1]:angle[0]], ",")):
		name, address = value[:angle[0]], comment().ReplaceAllString(value[angle[2]:angle[3]], "")
		address = spacedSign().ReplaceAllString(address[strings.LastIndexByte(address, ':')+1:], "$1") // after any route
	case bare != nil:
		name, address = comment().FindString(value), value[bare[0]:bare[1]]
	default:
		decoded := p.decodeHeader(value)
		if address = bareAddress().FindString(decoded); address == "" && len(strings.Fields(outside)) == 1 {
			address = outside // a local name, such as MAILER-DAEMON
		}
		if name, _, _ = strings.Cut(decoded, "<"); comment().MatchString(name) {
			name = comment().FindString(name)
		}
	}
	name = strings.Trim(oneLine(unescape.Replace(p.decodeHeader(name))), `"'() `)
	return name, oneLine(Decode([]byte(address), ""))
}
