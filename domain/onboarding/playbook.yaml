name: onboarding

roles:
  intake:
    capabilities: [intake]
    reads: [application]
    writes: [intake]
    uses: [duplicates]
  documents:
    capabilities: [gather_documents] # the control loop's own
    reads: [attachments]
    writes: [documents]
  verification:
    capabilities: [verify, verify_offline, screen, recheck]
    reads: ["*"] # a re-check examines the input of whichever step failed
    writes: [verification]
    uses: [cleared_hits]
  provisioning:
    capabilities: [create_workspace, remove_workspace, grant_access, revoke_access]
    reads: [intake.company, intake.contact, intake.users, corrections, provisioning]
    writes: [provisioning]
  communications:
    capabilities: [welcome, cancel_kickoff, request_info]
    reads: [intake.company, intake.contact, intake.users, intake.custom.language, corrections, provisioning, communications, kickoff_request, question, client_link, documents.missing, decisions]
    writes: [communications]
    uses: [history, calendar]

recheck:
  role: verification
  capability: recheck
  reads: [intake, verification.business]
  writes: [verification.rechecks]

steps:
  - name: intake
    role: intake
    capability: intake
    agent_only: true
    overwrites: true
    input:
      required: [application]
      properties:
        application: {required: [company, contact]}

  - name: documents
    needs: [intake]
    role: documents
    capability: gather_documents
    overwrites: true
    instructions: Read the attached files.

  - name: verify
    needs: [documents]
    role: verification
    capability: verify
    reads: [intake, documents]
    writes: [verification.business, verification.identity, verification.sanctions]
    overwrites: true
    fallback: verify_offline
    instructions: >-
      Check that the company exists, is trading, and has the name that was given. Look at any identity documents, and
      screen the company, its contact and its owners against your sanctions lists, since Usher has not.
    input: &company
      required: [intake]
      properties:
        intake:
          required: [company]
          properties:
            company: {required: [name]}

  - name: create_workspace
    needs: [intake]
    role: provisioning
    capability: create_workspace
    writes: [provisioning.workspace]
    undo: remove_workspace
    instructions: Create the company's workspace, and leave it suspended.
    input: *company

  - name: review
    needs: [verify]
    approval: policy

  - name: grant_access
    needs: [review, create_workspace]
    role: provisioning
    capability: grant_access
    time_limit: 5m
    parts: [accounts, workspace]
    undo: revoke_access
    instructions: Create an account for each user, and activate the workspace.
    input:
      required: [intake]
      properties:
        intake:
          required: [users]
          properties:
            users: {minItems: 1, items: {required: [email]}}

  - name: welcome
    needs: [grant_access]
    role: communications
    capability: welcome
    reads: [intake.company, intake.contact, intake.users, intake.custom.language, corrections, provisioning, communications, kickoff_request, decisions]
    writes: [communications.welcome, communications.kickoff, communications.invitation]
    parts: [mail, kickoff]
    undo: cancel_kickoff
    instructions: See that the contact has a welcome, and any kickoff call. If the call has a problem, communications.kickoff.problem says what it is.
    input: &contact
      required: [intake]
      properties:
        intake:
          required: [contact]
          properties:
            contact: {required: [email]}

  - name: request_info
    on_request_info: true
    role: communications
    capability: request_info
    writes: [communications.info_request]
    instructions: Send the contact the reviewer's question.
    input: *contact
