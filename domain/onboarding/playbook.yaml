name: onboarding

roles:
  intake:
    capabilities: [intake]
    reads: [application]
    writes: [intake]
  verification:
    capabilities: [verify, verify_offline, recheck]
    reads: ["*"] # a re-check examines the input of whichever step failed
    writes: [verification]
  provisioning:
    capabilities: [create_workspace, remove_workspace, grant_access, revoke_access]
    reads: [intake.company, intake.contact, intake.users, provisioning]
    writes: [provisioning]
  communications:
    capabilities: [welcome, request_info]
    reads: [intake.company, intake.contact, intake.users, provisioning, question, decisions]
    writes: [communications]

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
    input:
      required: [application]
      properties:
        application: {required: [company, contact]}

  - name: verify
    needs: [intake]
    role: verification
    capability: verify
    reads: [intake]
    writes: [verification.business]
    fallback: verify_offline
    instructions: Check that the company exists, is trading, and has the name that was given.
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
    reads: [intake.company, intake.contact, intake.users, provisioning]
    writes: [communications.welcome]
    instructions: Send the contact a welcome.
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
