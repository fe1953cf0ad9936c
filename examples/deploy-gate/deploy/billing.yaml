service: billing
image: billing:1.0
