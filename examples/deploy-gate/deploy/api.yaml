service: api
image: api:1.0
