provider: ollama
model: smollm2
parameters:
  temperature: 0
  max_tokens: 40
