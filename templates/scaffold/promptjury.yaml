# yaml-language-server: $schema=evals/.schemas/config.json
#
# This file marks the project's root. openai, anthropic, google, ollama and the other built-in
# providers need no entry here, only their usual variable, such as OPENAI_API_KEY.
schema_version: 1

# workspace: acme  # for versions of prompts and datasets, as in @acme/triage@1.0.0
# defaults: {model: openai/gpt-5.4-mini, judge: anthropic/claude-haiku-5-5}
# providers:
#   local: {type: openai-compatible, base_url: "http://127.0.0.1:8000/v1"}
