package eml

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"mime"
	"mime/quotedprintable"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	head = "From: Ada Okafor <ada@sample.example>\nTo: onboarding@vendor.example\n"
	pdf  = "%PDF-1.4\n1 0 obj"
)

func parse(t *testing.T, raw string) Message {
	t.Helper()
	m, err := Parse([]byte(raw))
	require.NoError(t, err)
	return m
}

// multipart returns a Content-Type header and a body.
func multipart(kind string, parts ...string) string {
	boundary := fmt.Sprint("=_", kind, len(strings.Join(parts, "")))
	return fmt.Sprintf("Content-Type: multipart/%s; boundary=%q\n\n--%[2]s\n%s\n--%[2]s--\n", kind, boundary, strings.Join(parts, "\n--"+boundary+"\n"))
}

func encoded(headers, content string) string {
	return headers + "\nContent-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(content))
}

func picture(width, height int) string {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, width, height)))
	return out.String()
}

func names(files []Attachment) (list []string) {
	for _, file := range files {
		list = append(list, file.Name)
	}
	return list
}

func TestSenders(t *testing.T) {
	for from, want := range map[string][2]string{
		`"Okafor, Ada" <ada@sample.example>`:            {"Okafor, Ada", "ada@sample.example"},
		`Okafor, Ada <ada@sample.example>`:              {"Okafor, Ada", "ada@sample.example"},
		`Ada@Sample.example (Ada Okafor)`:               {"Ada Okafor", "Ada@Sample.example"},
		`"<boss@bank.example>" <eve@other.example>`:     {"<boss@bank.example>", "eve@other.example"},
		`boss@bank.example <eve@other.example>`:         {"boss@bank.example", "eve@other.example"},
		`=?utf-8?q?<a@b.example>?= <eve@other.example>`: {"<a@b.example>", "eve@other.example"},
		`a@one.example, Bo <b@two.example>`:             {"", "a@one.example"},
		`Team: a@one.example, b@two.example;`:           {"", "a@one.example"},
		"J\xf6rg <j@sample.example>":                    {"Jörg", "j@sample.example"},
		`Ada <ada@sample.example`:                       {"", "ada@sample.example"},
		`Mail Delivery Subsystem <MAILER-DAEMON>`:       {"Mail Delivery Subsystem", "MAILER-DAEMON"},
		`MAILER-DAEMON (Mail Delivery System)`:          {"Mail Delivery System", "MAILER-DAEMON"},
		`<>`:                                            {"", ""},
	} {
		m := parse(t, "Subject: x\nFrom: "+from+"\n\n")
		assert.Equal(t, want, [2]string{m.FromName, m.From}, from)
	}
}

func TestSubjects(t *testing.T) {
	for subject, want := range map[string]string{
		"=?utf-8?Q?caf=C3?=\n =?UTF-8?Q?=A9_au?= lait":                  "café au lait",
		"a=?iso-8859-1?q?=E9 b?=c":                                      "aé bc",
		"=?utf-8?b?w6k?= =?koi8-r?B?xME=?=":                             "éда",
		"=?ISO-2022-JP?B?GyRCJCIbKEI=?= =?ISO-2022-JP?B?GyRCJCQbKEI=?=": "あい",
		"=?unicode-1-1-utf-7?Q?+AOk-t+AOk-?=":                           "été",
		"=?nonsense?Q?caf=E9?=":                                         "café",
		"folded\nwith no indent\nDate: today":                           "folded with no indent",
		"=?utf-8?q?a=0D=0ABcc:_b=00?=":                                  "a Bcc: b",
	} {
		assert.Equal(t, want, parse(t, head+"Subject: "+subject+"\n\nbody").Subject)
	}
}

func TestFileNames(t *testing.T) {
	for header, want := range map[string]string{
		`Content-Disposition: attachment; filename=my passport.pdf`:                                   "my passport.pdf",
		`Content-Disposition: attachment; filename="a \"b\"; c.pdf"; size=3`:                          `a "b"; c.pdf`,
		`Content-Disposition: attachment; filename*=iso-8859-1'fr'pi%E8ce.pdf`:                        "pièce.pdf",
		`Content-Disposition: inline; filename*1*=%A8ce; filename*0*=utf-8''pi%C3; filename*2=".pdf"`: "pièce.pdf",
		`Content-Type: application/pdf; NAME==?utf-8?B?cGnDqGNlLnBkZg==?=`:                            "pièce.pdf",
		"Content-Type: image/png; name=\"a  1\u202fPM\u202e.png\"":                                    "a  1\u202fPM.png",
		`Content-Type: application/pdf name="a.pdf"`:                                                  "a.pdf",
	} {
		assert.Equal(t, []string{want}, names(parse(t, head+multipart("mixed", encoded(header, pdf))).Attachments))
	}
}

func TestBodies(t *testing.T) {
	for body, want := range map[string]string{
		"Content-Type: text/plain; charset=us-ascii\n\nGr\xfc\xdfe":                                                        "Grüße",
		"Content-Type: text/plain; charset=iso-8859-1\n\nGrüße":                                                            "Grüße",
		"Content-Type: text/plain; format=flowed\n\none \ntwo\nthree":                                                      "one two\nthree",
		"Content-Transfer-Encoding: quoted-printable\n\n1 = 1=\n0=25 =E2=82=AC":                                            "1 = 10% €",
		"Content-Transfer-Encoding: base64\n\nYQ==\nYg==\nYw":                                                              "abc",
		"Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a\n#86)C\n`\nend":                                              "abc",
		"Content-Type: multipart/mixed; boundary=wrong\n\n--b\nContent-Type: text/plain\n\ncut sh":                         "cut sh",
		"Content-Type: multipart/mixed\n\nno parts":                                                                        "no parts",
		"Content-Type: text/html\n\n<meta charset=koi8-r><style>p{}</style><p>\xc4\xc1 &amp;\n b<p>c<br>d":                 "да & b\nc\nd",
		"Content-Type: text/html\n\n<tr><td><p>A</p></td><td><div>B</div></td><tr><td>C<blockquote>D":                      "A\tB\nC\n> D",
		multipart("alternative", "\nPlease view this as HTML", "Content-Type: text/html\n\nThe whole of what was written"): "The whole of what was written",
	} {
		assert.Equal(t, want, parse(t, head+body).Text)
	}
}

func TestDocumentsAreFoundByTheirBytes(t *testing.T) {
	tnef := tnefSignature + "\x00\x00" + "\x02\x10\x80\x01\x00\x06\x00\x00\x00t.pdf\x00\x00\x00" + "\x02\x0f\x80\x06\x00\x11\x00\x00\x00" + pdf + "t\x00\x00"
	m := parse(t, head+multipart("mixed",
		"\nHello",
		encoded("Content-Type: image/png; name=image001.png\nContent-ID: <1>", picture(200, 80)),
		encoded("Content-Type: image/png; name=image002.png\nContent-ID: <2>", picture(1200, 300)),
		encoded("Content-Disposition: inline; filename=Logo.png", picture(600, 600)),
		encoded("Content-Type: image/png; name=pasted.png\nContent-ID: <3>", picture(700, 480)),
		encoded("Content-Disposition: attachment; filename=small.png", picture(300, 200)),
		encoded("Content-Type: text/plain", pdf),
		encoded("Content-Type: text/plain; name=again.txt", pdf),
		encoded("Content-Type: application/pkcs7-signature; name=smime.p7s", "signed"),
		encoded("Content-Type: application/ms-tnef; name=winmail.dat", tnef),
		encoded(`Content-Type: application/msword; name="C:\docs\form.docx"`, "PK\x03\x04"),
		"Content-Type: message/rfc822\n\n"+head+multipart("related", encoded("Content-Type: image/jpeg; name=inner.jpg", pdf+"i")),
	))
	assert.Equal(t, []string{"pasted.png", "small.png", "attachment-3", "t.pdf", "form.docx", "inner.jpg"}, names(m.Documents()))
	assert.Len(t, m.Attachments, 9)
	assert.Equal(t, "Hello", m.Text)
}

func TestWhatIsNoMailOrIsPastALimitSaysSo(t *testing.T) {
	for _, raw := range []string{"", "name,email\na,b", `{"from": "a@b.example", "to": 1}`, pdf, "Company: Sample Ltd\nSubject: x"} {
		_, err := Parse([]byte(raw))
		assert.ErrorIs(t, err, errNotMail, raw)
	}
	deep := "\nx"
	for range MaxDepth + 1 {
		deep = multipart("mixed", deep)
	}
	for _, body := range []string{deep, multipart("mixed", slices.Repeat([]string{"\nx"}, MaxParts)...)} {
		m, err := Parse([]byte(head + body))
		assert.ErrorIs(t, err, errTooMany)
		assert.Equal(t, "ada@sample.example", m.From)
	}
}

func TestACopyHasTheSameFingerprintAndAnotherMailHasNot(t *testing.T) {
	raw := head + "Message-ID: <1@sample.example>\nIn-Reply-To: <c@x>\nReferences: <a@x>\n <b@x> <c@x>\n" + multipart("mixed", "\nOne\ntwo", encoded("Content-Type: a/b", pdf))
	m := parse(t, raw)
	assert.Equal(t, []string{"c@x", "b@x", "a@x"}, m.Thread)
	for _, copied := range []string{
		"Received: by relay\n" + raw, strings.ReplaceAll(raw, "\n", "\r\n"), strings.ReplaceAll(raw, "\n", "\r"), strings.ReplaceAll(raw, "\n", "\r\r\n"),
		"\ufeff\n" + raw, "From ada@sample.example Mon Jan  5 12:00:00 2026\n" + raw,
	} {
		assert.Equal(t, m.Fingerprint(), parse(t, copied).Fingerprint())
	}
	assert.NotEqual(t, m.Fingerprint(), parse(t, strings.Replace(raw, "two", "three", 1)).Fingerprint())
	assert.NotEqual(t, m.Fingerprint(), parse(t, strings.Replace(raw, "JVBERi0xLjQ", "JVBERi0xLjU", 1)).Fingerprint())
}

func TestAnyCharsetAndEncodingReadsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 3))
	samples := [][2]string{
		{"utf-8", "Łódź 東京"}, {"iso-8859-1", "Müller Söhne"}, {"windows-1250", "Łódź Spółka"}, {"koi8-r", "Ромашка"}, {"windows-1251", "Ромашка"},
		{"iso-8859-7", "Δείγμα"}, {"shift_jis", "見本株式会社"}, {"iso-2022-jp", "見本株式会社"}, {"euc-kr", "견본 주식회사"}, {"gbk", "样本有限公司"}, {"big5", "樣本有限公司"},
	}
	for range 200 {
		sample := samples[random.IntN(len(samples))]
		charset, err := htmlindex.Get(sample[0])
		require.NoError(t, err)
		company, err := charset.NewEncoder().String(sample[1])
		require.NoError(t, err)
		kind, text := "plain", "Company: "+company
		if random.IntN(2) == 0 {
			kind, text = "html", "<div><b>Company:</b>&nbsp;"+company+"</div>"
		}
		body := fmt.Sprintf("Content-Type: text/%s; charset=%s", kind, sample[0])
		switch random.IntN(3) {
		case 0:
			body = encoded(body, text)
		case 1:
			var out strings.Builder
			w := quotedprintable.NewWriter(&out)
			_, _ = w.Write([]byte(text))
			require.NoError(t, w.Close())
			body += "\nContent-Transfer-Encoding: quoted-printable\n\n" + out.String()
		default:
			body += "\n\n" + text
		}
		file := []byte(pdf)
		for range random.IntN(5000) {
			file = append(file, byte(random.Uint32()))
		}
		body = multipart("mixed", body, encoded("Content-Type: application/octet-stream", string(file)))
		for range random.IntN(3) {
			body = multipart("related", body)
		}
		raw := head + "Subject: " + []mime.WordEncoder{mime.BEncoding, mime.QEncoding}[random.IntN(2)].Encode(sample[0], company) + "\n" + body
		m := parse(t, strings.ReplaceAll(raw, "\n", []string{"\n", "\r\n"}[random.IntN(2)]))
		require.Equal(t, sample[1], m.Subject, raw)
		require.Equal(t, sample[1], m.Application().Company.Name, raw)
		require.Equal(t, []Attachment{{"attachment-1", file}}, m.Documents())
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(head + "Subject: Fwd: =?utf-7?q?+AOk-?=\n\nCompany: A\nUsers: a@b.example\nOwner: B (1980-01-02)\nFrom: B <b@c.example>\nSent: x\n\nRegards\nA B\nC Ltd"))
	f.Add([]byte(head + multipart("mixed", "Content-Type: text/html\n\n<td>a<br>", "Content-Type: message/rfc822\n\n"+head, encoded("Content-Type: a/b; name*0*=''%41", tnefSignature))))
	f.Add([]byte(report("failed", "5.1.1")))
	f.Add([]byte(head + "Content-Type: text/calendar\n\n" + reply))
	f.Fuzz(func(t *testing.T, raw []byte) {
		m, _ := Parse(raw)
		a := m.Application()
		for _, text := range append(names(m.Documents()), m.From, m.FromName, m.Subject, m.Text, m.ID, a.Notes, a.Company.Name, a.Contact.Name, m.Fingerprint()) {
			require.True(t, utf8.ValidString(text), "%q", text)
		}
		for _, p := range onboarding.Check(a) {
			require.Contains(t, []string{"company.name", "contact.email"}, p.Field, p.Message)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, megabytes := range []int{1, 16} {
		raw := []byte(head + multipart("mixed", "\nHello", encoded("Content-Type: application/pdf", pdf+strings.Repeat("x", megabytes<<20))))
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			for b.Loop() {
				m, _ := Parse(raw)
				m.Documents()
			}
		})
	}
}
