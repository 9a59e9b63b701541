# A public form. Typeform signs the body, and posts to https://HOST/v1/hooks/typeform.
# Set the secret with USHER_INTAKE_WEBHOOKS_TYPEFORM_SECRET, and give the form's questions these references.
intake:
  webhooks:
    typeform:
      auth: hmac
      header: Typeform-Signature
      id: "{form_response.token}"
      when:
        event_type: form_response
      fields:
        company.name: "{form_response.answers[field.ref=company].text}"
        company.country: "{form_response.answers[field.ref=country].choice.label | form_response.answers[field.ref=country].text}"
        company.registration_number: "{form_response.answers[field.ref=company_number].text}"
        contact.name: "{form_response.answers[field.ref=first_name].text} {form_response.answers[field.ref=last_name].text}"
        contact.email: "{form_response.answers[type=email].email}"
        notes: "{form_response.answers[field.ref=questions].text}"
        custom.campaign: "{form_response.hidden.utm_campaign}"
