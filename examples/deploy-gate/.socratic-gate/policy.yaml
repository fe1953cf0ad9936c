version: 1

canon:
  prod: {file: state/prod.json, max_age: 24h}

documents:
  deployment:
    paths: deploy/*.yaml
    fields:
      service: {required: true}
      image: {required: true}

rules:
  service-is-up:
    why: Deploying over an outage hides its cause.
    each: deployment
    require: canon("services", name=doc.service).observed_active == true

  no-drift:
    why: A deploy would overwrite a change that someone made by hand.
    each: deployment
    forbid: canon_drifted("services", "declared_replicas", "observed_replicas", name=doc.service)
