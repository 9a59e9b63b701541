package demo

import (
	"bytes"
	"fmt"
	"time"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// forgedMail has failed its receiving server's check on the sender, so a person must place it.
const forgedMail = "Authentication-Results: mail.usher.example; dmarc=fail header.from=sample-90000023.example\r\n" +
	"From: Sample Contact <contact@sample-90000023.example>\r\nTo: onboarding@usher.example\r\n" +
	"Subject: Two more colleagues\r\nMessage-ID: <sample-1@sample-90000023.example>\r\n\r\n" +
	"Hello,\r\n\r\nCould two more of my colleagues get accounts when we start?\r\n"

// certificate is a web page, which is read at once.
func certificate(c onboarding.Company) commands.Upload {
	return commands.Upload{Name: "certificate-" + c.RegistrationNumber + ".html", Content: fmt.Appendf(nil, `<!doctype html>
<html lang="en"><title>Certificate of incorporation</title><body><article>
<h1>Certificate of Incorporation of a Private Limited Company</h1>
<p>Company Number %s</p>
<p>The Registrar of Companies for England and Wales hereby certifies that %s is this day incorporated under the
Companies Act 2006 as a private company, that the company is limited by shares, and that its registered office is in England and Wales.</p>
<p>Given at Companies House, Cardiff, on 14 March 2021.</p>
<p>This is a sample, and certifies nothing.</p>
</article></body></html>`, c.RegistrationNumber, c.Name)}
}

// invoicePDF has a total that is not the sum of its parts, so a person must look at it.
func invoicePDF(now time.Time) []byte {
	var page bytes.Buffer
	write := func(font string, size, x, y int, text string) {
		fmt.Fprintf(&page, "BT /%s %d Tf %d %d Td (%s) Tj ET\n", font, size, x, y, text)
	}
	write("B", 20, 40, 545, "Invoice")
	write("B", 12, 40, 510, "Sample Supplies Ltd")
	for i, line := range []string{"2 Sample Street, London", "Invoice number: INV-1042", "Invoice date: " + now.AddDate(0, 0, -7).Format("2 January 2006"), "Bill to: Sample 90000010 Ltd"} {
		write("R", 11, 40, 490-18*i, line)
	}
	page.WriteString("0.7 G 40 405 m 380 405 l 40 330 m 380 330 l S\n")
	for i, row := range [][2]string{{"Description", "Amount"}, {"Office chairs", "GBP 700.00"}, {"Desks", "GBP 300.00"}, {}, {"Subtotal", "GBP 1,000.00"}, {"VAT 20%", "GBP 200.00"}, {"Total due", "GBP 1,260.00"}} {
		if row[0] != "" {
			write("R", 11, 40, 385-20*i, row[0])
			write("R", 11, 305, 385-20*i, row[1])
		}
	}
	write("R", 9, 40, 220, "This is a sample. Please pay nothing.")

	out, offsets := bytes.NewBufferString("%PDF-1.4\n"), ""
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 420 595]/Contents 4 0 R/Resources<</Font<</R 5 0 R/B 6 0 R>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%sendstream", page.Len(), &page),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>",
	}
	for i, object := range objects {
		offsets += fmt.Sprintf("%010d 00000 n \n", out.Len())
		fmt.Fprintf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(out, "xref\n0 %[1]d\n0000000000 65535 f \n%[2]strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, offsets, out.Len())
	return out.Bytes()
}
