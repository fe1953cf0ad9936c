service: search
image: search:1.0
