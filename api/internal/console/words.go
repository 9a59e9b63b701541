package console

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
)

// tone is a class of the stylesheet. No meaning rests on it alone.
type tone string

const (
	plain tone = "plain"
	busy  tone = "busy"
	good  tone = "good"
	warn  tone = "warn"
	bad   tone = "bad"
)

// gravity orders the tones by how much attention they call for.
var gravity = []tone{bad, warn, busy, good, plain}

type badge struct {
	Label string
	Tone  tone
}

// badges holds the statuses of workflows, steps, checks, resources and agents.
var badges = map[string]badge{
	"running": {"In progress", busy}, "needs_review": {"Needs a person", warn}, "waiting_for_client": {"With the client", plain},
	"completed": {"Completed", good}, "rejected": {"Rejected", bad}, "cancelled": {"Cancelled", plain}, "failed": {"Failed", bad},
	"pending": {"Not started", plain}, "waiting": {"Queued", busy}, "skipped": {"Not needed", plain}, "undoing": {"Being undone", busy},

	"confirmed": {"Confirmed", good}, "contradicted": {"Contradicted", bad}, "not_found": {"Not found", warn},
	"not_covered": {"Not covered", plain}, "unavailable": {"Unavailable", warn}, "not_run": {"Not checked", plain},
	"clear": {"No match", good}, "cleared": {"Cleared by a person", good}, "hit": {"Possible match", bad},

	"active": {"Active", good}, "booked": {"Booked", good}, "unscheduled": {"Not booked", warn},
	"open": {"Open", bad}, "superseded": {"Dealt with", plain},

	"erasure_held": {"Stopped by a legal hold", warn}, "erasure_waiting": {"Waiting", warn}, "erasure_erasing": {"Under way", busy},
	"erasure_erased": {"Erased", good},

	"PROVISIONING": {"Starting", busy}, "REGISTERING": {"Registering", busy}, "IDLE": {"Idle", good}, "ASSIGNED": {"Assigned", busy},
	"EXECUTING": {"Working", busy}, "REPORTING": {"Reporting", busy}, "FAILED": {"Failed", bad}, "DRAINING": {"Draining", warn},
	"TERMINATED": {"Stopped", plain},
}

func badgeFor(code string) badge {
	if b, known := badges[code]; known {
		return b
	}
	return badge{words(code), plain}
}

// cause is why a person is asked.
type cause struct {
	Label, Explanation string
	Tone               tone
}

var causes = map[string]cause{
	"sanctions_hit":         {"Possible sanctions match", "A name in the application resembles an entry on a sanctions list. Approving clears the match for this client.", bad},
	"sanctions_unavailable": {"Sanctions list unavailable", "A sanctions list could not be loaded, so the client has not been screened against it.", warn},
	"check_contradicted":    {"A check failed", "What the client claimed differs from what a registry, a list or a document says.", bad},
	"low_confidence":        {"Low confidence", "The checks give less confidence than the policy asks for.", warn},
	"payment_data":          {"Payment data", "A card or account number came with this. Usher has masked it everywhere but in the original files.", warn},
	"possible_duplicate":    {"Possible duplicate", "An earlier client may be the same company.", warn},
	"untrusted_source":      {"Unverified sender", "This came by a way that is open to anyone, such as the public form or mail.", warn},
	"incomplete_record":     {"Unclear details", "Some of the application's details could not be understood.", warn},
	"document_unread":       {"Unreadable document", "An attached file could not be read.", warn},
	"document_missing":      {"Document missing", "The policy requires a document that has not been sent.", warn},
	"unknown_sender":        {"Unknown sender", "A mail came from someone who is neither the contact nor a user.", warn},
	"mail_bounced":          {"Mail bounced", "Mail to the contact came back. Correct the address.", warn},
	"manual_step":           {"Manual step", "No agent does this step, so it is done by hand.", busy},
	"manual_verification":   {"Checked by hand", "The policy has a person decide every onboarding.", busy},
	"approval_required":     {"Approval required", "The playbook always asks a person at this step.", busy},
	"completed_by_hand":     {"Done by hand", "An earlier step was completed by a person, and not checked by an agent.", busy},
	"permanent_error":       {"Step cannot succeed", "The step met a problem that trying again will not solve.", bad},
	"stage_failures":        {"Step keeps failing", "The step has failed on every attempt, including another plan.", bad},
	"unsound_input":         {"Faulty details", "The step failed, and the details that it was given look wrong.", bad},
	"undo_failed":           {"Undo failed", "Something that was set up for the client could not be taken back.", bad},
	"sla_breached":          {"Deadline missed", "This stage has taken longer than the service level allows. Work goes on meanwhile.", bad},
	"client_silent":         {"No answer from client", "The client did not answer the request for information in time.", warn},
	"client_answered":       {"Client answered", "The client has answered the request for information.", busy},
	"info_requested":        {"Client was asked", "A reviewer has asked the client for more.", plain},

	"kickoff_no_host":         {"No kickoff host", "No host is set up for the kickoff call.", warn},
	"kickoff_no_common_hours": {"No shared hours", "The host and the client have no working hours in common.", warn},
	"kickoff_no_free_time":    {"No free kickoff slot", "No host has a free slot for the kickoff call.", warn},
	"kickoff_time_not_free":   {"Kickoff time taken", "The time that was asked for is not free.", warn},
	"kickoff_mail_refused":    {"Invitation refused", "The mail server refused the invitation to the kickoff call.", warn},

	"ambiguous_mail":         {"Unplaced mail", "A mail could belong to more than one onboarding, or to none.", warn},
	"incomplete_application": {"Incomplete application", "Something arrived that is not enough to start an onboarding.", warn},
	"unreadable_mail":        {"Unreadable mail", "A mail arrived that could not be read.", warn},
	"forged_sender":          {"Sender may be forged", "The mail failed the checks on who sent it.", bad},
	"not_taken":              {"Not taken", "Something arrived that its onboarding could not take.", warn},
}

func causeFor(code string) cause {
	if c, known := causes[code]; known {
		return c
	}
	return cause{words(code), "An agent has raised this for a person to look at.", warn}
}

var stepNames = map[string]string{
	"intake": "Intake", "documents": "Documents", "verify": "Verification", "create_workspace": "Workspace", "review": "Review",
	"grant_access": "Access", "welcome": "Welcome", "request_info": "Client question", "screen": "Screening", "place": "Inbox",
	"extract_pdf": "Read PDF", "extract_long_pdf": "Read long PDF", "extract_html": "Read web page", "extract_image": "Read image",
	"extract_long_image": "Read long scan", "classify_type": "Find type", "classify_language": "Find language", "summarize": "Summarise",
	"check": "Quality check", domain.StageEnd: "Completion", undoStage: "Undo",
}

func stepName(step string) string { return cmp.Or(stepNames[step], words(step)) }

// stageName names what a deadline is for.
func stageName(stage string) string {
	switch stage {
	case "grant_access":
		return "Access granted"
	case domain.StageEnd:
		return "Completed"
	}
	return stepName(stage) + " done"
}

// labels holds the codes whose spelling alone would read badly.
var labels = map[string]string{
	"contract_signed": "Signed contract", "trial_conversion": "Trial conversion", "inbound_enquiry": "Enquiry",
	"companies_house": "Companies House", "gleif": "GLEIF", "vies": "VIES", "lei": "LEI", "vat_number": "VAT number",
	"mrz": "Machine-readable zone", "sla_tier": "Service level", "same_lei": "Same LEI",
	"same_vat_number": "Same VAT number", "incorporation_certificate": "Certificate of incorporation",
	"extractor-pdf": "PDF reader", "extractor-html": "Web page reader", "extractor-image": "Image reader", "classifier-type": "Type classifier",
	"classifier-language": "Language classifier", "summarizer": "Summariser",
	"mail_in": "Mail received", "mail_out": "Mail sent", "application": "Application", "calendar_answer": "Answer to invitation",
	"client_answer": "The client answered", "taken_by_person": "Taken from the queue",
	"late_document": "New document", "kickoff_request": "Change to the kickoff call", "mail": "Mail", "smtp": "SMTP", "sso": "Single sign-on", "api": "API", "scim": "SCIM",
	"sanctions_list_changed": "Sanctions list changed", "embedded_xml": "Embedded XML",
	"least_loaded_capable_agent": "The least loaded agent that can do it", "needs_met": "The steps before it are done",
	"policy_satisfied": "The policy found no reason to ask a person", "condition_false": "It does not apply here",
	"valid_result": "The result passed its checks", "no_longer_needed": "It is no longer needed", "unchanged": "Nothing that it reads has changed",
	"approval_stands": "An earlier approval still stands", "reopened": "Something that it read has changed",
	"retry_by_person": "A person asked for it", "first_stage_failure": "The step failed, so its details are checked",
	"input_sound": "Its details are sound", "replan_split": "It is tried in parts", "replan_fallback": "It is tried another way",
	"replan_unchanged": "It is tried once more", "time_limit": "The agent ran out of time", "agent_lost": "The agent stopped",
	"queue_down": "The agent could not be reached", "original_downloaded": "The original was opened", "contents_viewed": "Its text and fields were shown", "erased": "Erased with the client",
}

func label(code string) string { return cmp.Or(labels[code], causes[code].Label, words(code)) }

var codeList = regexp.MustCompile(`^[a-z0-9_]+(,[a-z0-9_]+)*$`)

// reasonWords spells out a list of codes, and leaves a person's own words as they are.
func reasonWords(text string) string {
	if !codeList.MatchString(text) {
		return text
	}
	codes := strings.Split(text, ",")
	for i, code := range codes {
		if codes[i] = label(code); i > 0 {
			codes[i] = lowerFirst(codes[i])
		}
	}
	return strings.Join(codes, ", ")
}

// lowerFirst lets a label go on from other words, unless it begins with an abbreviation.
func lowerFirst(label string) string {
	if len(label) < 2 || label[0] > 'Z' || label[1] >= 'A' && label[1] <= 'Z' {
		return label
	}
	return strings.ToLower(label[:1]) + label[1:]
}

// failureWords takes a failure's code, with any explanation behind a colon.
func failureWords(text string) string {
	code, explanation, _ := strings.Cut(text, ": ")
	return sentence(cmp.Or(explanation, label(code)))
}

func languageName(code string) string {
	if code == document.Undetermined {
		return "Language unknown"
	}
	return "Language: " + strings.ToUpper(code)
}

var fieldIndex = regexp.MustCompile(`\[(\d+)\]`)

// fieldWords names a field such as company.vat_number or users[0].email.
func fieldWords(name string) string {
	parts := strings.Split(fieldIndex.ReplaceAllString(strings.TrimPrefix(strings.TrimPrefix(name, "application."), "fields."), ""), ".")
	for i, part := range parts {
		if parts[i] = label(part); i > 0 {
			parts[i] = lowerFirst(parts[i])
		}
	}
	if len(parts) > 1 && (parts[0] == "Users" || parts[0] == "Owners") {
		parts[0] = strings.TrimSuffix(parts[0], "s") + "'s"
	}
	return strings.Join(parts, " ")
}

// predicate finds the messages that go on from a field's name.
var predicate = regexp.MustCompile(`^(must|is|has|holds|differs|does|looks|could|cannot|should|was|fails|lacks|names|repeats) `)

func problemWords(name, message string) string {
	if predicate.MatchString(message) {
		return sentence(fieldWords(name) + " " + message)
	}
	return sentence(message)
}

// refusals holds those whose own words are for a program's author.
var refusals = map[string]string{
	"not_open":         "This case is no longer open: it has been cancelled, or its details have changed. Nothing was recorded.",
	"bad_cursor":       "This link to a later page no longer works. Open the list again.",
	"approvals_differ": "The first approver chose another link, or other values. Agree with theirs, or ask them to approve again.",
	"wrong_decision":   "That decision is not open on this case.",
	"bad_link":         "Clients can be linked only when you approve or reject.",
	"no_query":         "Type some words to search for.",
	"key_reused":       "This form has been sent before, with other details. Send it again to make another.",
	"superseded":       "Nothing to retry: the step has been run again or dealt with since.",
	"in_hand":          "Usher is still retrying this step by itself. If that fails, it comes to the review desk.",
}

func refusalWords(r *domain.Refusal) string {
	return cmp.Or(refusals[r.Code], problemWords(r.Field, r.Message))
}

// notices say what an action has done.
var notices = map[string]string{
	"approve": "Approved {cases}.", "reject": "Rejected {cases}.", "retry": "Sent {cases} to be tried again.",
	"complete": "Marked {cases} as done.", "request_info": "The client will be asked. The case waits for their answer.",
	"take_over": "The waiting steps are now on the desk.", "cancel": "Cancelled {cases}. What was set up is being undone.",
	"first_approval": "Your approval is recorded. A second person must approve too.",
	"some_first":     "Your approvals are recorded. For {cases}, a second person must approve too.",
	"claim":          "You have claimed {cases}.", "assign": "Assigned {cases}.", "release": "Put {cases} back in the queue.",
	"corrected": "The record is corrected. Intake reads it again, and the checks that depend on it run again.",
	"unchanged": "Nothing was changed.", "attached": "Added {files}. Verification runs again once the reading is done.",
	"kickoff": "The change to the kickoff call is on its way.", "applied": "The application is accepted.",
	"uploaded": "Uploaded {files}.", "noted": "The note is added.", "masked": "The note is added, with its payment data masked.",
	"held": "The legal hold is in place.", "released": "The legal hold is released.", "erasing": "The erasure is recorded.",
	"placed": "The item is now part of this onboarding.", "closed": "The item is closed.",
}
