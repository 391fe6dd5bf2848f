provider: local
model: m
