# A CRM whose automation posts a deal as JSON to https://HOST/v1/hooks/crm. Only staff can win a deal, so it is trusted.
# Set the secret with USHER_INTAKE_WEBHOOKS_CRM_SECRET, and have the CRM send it as a bearer token or a Basic password.
intake:
  webhooks:
    crm:
      trusted: true
      id: "{deal.id}"
      when:
        deal.status: won
      fields:
        source: "{deal.pipeline}"
        company.name: "{organization.name}"
        company.country: "{organization.address.country}"
        company.registration_number: "{organization.company_number}"
        contact.name: "{people[primary=true].name}"
        contact.email: "{people[primary=true].email}"
        users[].name: "{people[].name}"
        users[].email: "{people[].email}"
        users[].role: "{people[].primary}"
        custom.crm_id: "{deal.id}"
      values:
        source: {Sales: contract_signed, Trials: trial_conversion}
        users[].role: {"true": admin, "false": member}
