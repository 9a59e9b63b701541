package eml

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func report(action, status string) string {
	return "From: <>\nSubject: Report\n" + multipart("report", "\nSorry.",
		"Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example\n\nFinal-Recipient: rfc822; ada@sample.example\nAction: "+action+"\nStatus: "+status+"\n",
		"Content-Type: text/rfc822-headers\n\nMessage-ID: <ours@vendor.example>\nSubject: Welcome\n")
}

const reply = "BEGIN:VCALENDAR\nMETHOD:REPLY\nBEGIN:VEVENT\nUID:w1.kick\n off@vendor.example\nSEQUENCE:2\n" +
	"ATTENDEE;CN=\"A;PARTSTAT=ACCEPTED\";PARTSTAT=DECLINED:MAILTO:ada@sample.example\nEND:VEVENT\nEND:VCALENDAR\n"

func TestKinds(t *testing.T) {
	for raw, want := range map[string]Kind{
		report("failed", "5.1.1"):    Bounce,
		report("delayed", "4.4.1"):   Bounce,
		report("delivered", "2.0.0"): AutoReply,
		"From: MAILER-DAEMON@mx.example\nSubject: notice\nAuto-Submitted: auto-replied\n\nNo.":                                                       Bounce,
		"From: postmaster@mx.example\nSubject: Notice\n\nYour message could not be delivered.":                                                       Bounce,
		"From: robot@mx.example\nReturn-Path: <>\nSubject: Hello\n\n550 5.1.1 no":                                                                    Bounce,
		"From: postmaster@sample.example\nSubject: Our application\n\nCompany: Sample Ltd":                                                           Written,
		head + "Subject: Unzustellbar: Willkommen\n\n":                                                                                               Bounce,
		head + "Subject: Undelivered parcel\n\nIt could not be delivered.":                                                                           Written,
		head + "Subject: Fwd: Undeliverable: Welcome\n" + multipart("mixed", "\nWhy?", "Content-Type: message/rfc822\n\n"+report("failed", "5.1.1")): Written,
		head + "Subject: Away\nAuto-Submitted: auto-replied\n\n":                                                                                     AutoReply,
		head + "Subject: Réponse automatique : Bienvenue\n\n":                                                                                        AutoReply,
		head + "Subject: Re: Welcome\nPrecedence: bulk\n\nWe got it.":                                                                                AutoReply,
		head + "Subject: Re: Automatic reply: Welcome\n\nI am back.":                                                                                 Written,
		head + "Subject: Re: Welcome\n\nI was out of the office, sorry.":                                                                             Written,
		head + "Subject: Re: Welcome\nPrecedence: bulk\nList-Id: <a.example>\n\nThrough a group":                                                     Written,
		head + "Subject: New form entry\nAuto-Submitted: auto-generated\n\nCompany: Sample Ltd":                                                      Written,
		head + "Subject: Hello\nPrecedence: junk\n\nI am on parental leave.":                                                                         AutoReply,
		"From: no-reply@vendor.example\nSubject: Entry\n\nCompany: Sample Ltd\nOur parcels were not delivered":                                       Written,
		head + "Subject: Auto Parts Ltd\nAuto-Submitted: no\n\n":                                                                                     Written,
		head + multipart("report", "\nRead", "Content-Type: message/disposition-notification\n\nDisposition: displayed"):                             AutoReply,
	} {
		assert.Equal(t, want, parse(t, raw).Kind, raw)
	}
}

func TestABounceSaysWhatFailedAndWhetherForGood(t *testing.T) {
	ours := []string{"ours@vendor.example"}
	assert.Equal(t, &Failure{Permanent: true, Recipient: "ada@sample.example", Status: "5.1.1", Returned: ours}, parse(t, report("failed", "5.1.1")).Failure)
	assert.False(t, parse(t, report("delayed", "4.4.1")).Failure.Permanent)
	const inWords = "From: MAILER-DAEMON@mx.example\nSubject: notice\n\nGiving up.\n<ada@sample.example>: no mailbox (#5.1.1)\n\n--- Copy\nMessage-ID: <ours@vendor.example>\n"
	assert.Equal(t, &Failure{Permanent: true, Status: "5.1.1", Returned: ours}, parse(t, inWords).Failure)
	assert.False(t, parse(t, strings.Replace(inWords, "Giving up", "We will keep trying", 1)).Failure.Permanent)
}

func TestACalendarAnswerIsFoundUnderAnyType(t *testing.T) {
	want := &Answer{UID: "w1.kickoff@vendor.example", Sequence: 2, Attendee: "ada@sample.example", Status: "declined"}
	for _, header := range []string{"Content-Type: text/calendar; method=REPLY", "Content-Type: application/octet-stream; name=invite.ics"} {
		m := parse(t, head+multipart("mixed", "\nNo", encoded(header, strings.ReplaceAll(reply, "\n", "\r\n"))))
		assert.Equal(t, want, m.Answer)
		assert.Empty(t, m.Documents())
	}
	assert.Nil(t, parse(t, head+"Content-Type: text/calendar\n\n"+strings.Replace(reply, "REPLY", "REQUEST", 1)).Answer)
}

func TestOnlyAFailedDMARCCheckMarksAForgery(t *testing.T) {
	assert.True(t, parse(t, "Authentication-Results: mx.example; dmarc=fail\nAuthentication-Results: own; dmarc=pass\n"+head).Forged)
	assert.False(t, parse(t, "Authentication-Results: mx.example; spf=fail; dmarc=pass\n"+head).Forged)
}
