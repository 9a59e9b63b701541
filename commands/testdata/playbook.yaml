# The built-in playbook, with one of everything that a team can add.
extends: onboarding
roles:
  billing: {capabilities: [open_account, close_account], reads: [application.company], writes: [billing]}
steps:
  - name: finance
    needs: [review]
    when: {path: application.company.country, equals: US}
    approval: always
  - name: billing
    needs: [finance]
    role: billing
    capability: open_account
    undo: close_account
  - name: welcome
    needs: [grant_access, billing]
