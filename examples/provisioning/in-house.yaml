# A sample vendor's own APIs, with no code: a tenant for each client, its members, and a customer in billing.
# docs/provisioning.md explains each key.
provisioning:
  systems:
    # Made suspended while verification runs, and activated after approval.
    workspace:
      type: workspace
      url: https://api.vendor.example/product
      oauth:
        token_url: https://api.vendor.example/oauth/token
        client_id: usher
        client_secret: ${PRODUCT_CLIENT_SECRET}
        scopes: [tenants]
      calls:
        look_up: {request: "GET /tenants?ref={{key}}", list: data}
        create:
          request: POST /tenants
          headers: {Idempotency-Key: "{{key}}"}
          body: '{"ref": "{{key}}", "name": "{{company.name}}", "state": "locked"}'
        activate: {request: "PATCH /tenants/{{id}}", body: '{"state": "live"}'}
        update: {request: "PATCH /tenants/{{id}}", body: '{"name": "{{company.name}}"}'}
        suspend: {request: "PATCH /tenants/{{id}}", body: '{"state": "locked"}'}
        remove: {request: "DELETE /tenants/{{id}}"}
      fields: {key: ref, status: state, name: name, url: links.home}
      states: {active: [live], suspended: [locked]}
      values: {tenant_id: id}
      # The creation answers 202, with a Location that leads to a job.
      poll: {status: outcome, done: [succeeded], failed: [failed], every: 1s, timeout: 40s}

    # It uses the tenant's id, so it comes after the workspace and is undone before it.
    members:
      type: users
      url: https://api.vendor.example/people
      headers:
        X-Api-Key: ${file:/run/secrets/people_api_key}
      calls:
        look_up:
          request: GET /members?tenant={{values.workspace.tenant_id}}&filter=email eq "{{user.email}}"
          list: data
        read: {request: "GET /members/{{id}}"}
        create:
          request: POST /members
          body: |
            {"ref": "{{key}}", "tenant": {{values.workspace.tenant_id}}, "state": "live",
             "email": "{{user.email}}", "name": "{{user.name}}", "role": "{{user.role}}"}
        activate: {request: "PATCH /members/{{id}}", body: '{"state": "live"}'}
        update: {request: "PATCH /members/{{id}}", body: '{"name": "{{user.name}}", "role": "{{user.role}}"}'}
        suspend: {request: "PATCH /members/{{id}}", body: '{"state": "locked"}'}
      fields: {key: ref, status: state, email: email, name: name, role: role}
      states: {active: [live], suspended: [locked]}
      roles: {admin: OWNER, "*": MEMBER}
      # The contact's link goes to the welcome.
      values: {sign_in_link: links.home}

    # It has no activate call, so it is made only after approval.
    billing:
      type: workspace
      url: https://api.vendor.example/billing
      token: ${BILLING_TOKEN}
      calls:
        look_up: {request: "GET /customers?ref={{key}}", list: data}
        create:
          request: POST /customers
          body: '{"ref": "{{key}}", "name": "{{company.name}}", "email": "{{contact.email}}"}'
        update:
          request: PATCH /customers/{{id}}
          body: '{"name": "{{company.name}}", "email": "{{contact.email}}"}'
        remove: {request: "DELETE /customers/{{id}}"}
      fields: {key: ref, name: name}
