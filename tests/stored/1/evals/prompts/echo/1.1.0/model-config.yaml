provider: local
model: m
parameters: {}
