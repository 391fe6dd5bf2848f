# Replies come from a recording of SmolLM2-135M-Instruct, so the example needs no key and no network.
# The cases are model-written and model-labelled, and the gate is set for that very small model.
#
#   promptjury run                                     version 1.1.0 passes more cases than 1.0.0,
#   promptjury run --baseline @acme/extraction@1.0.0   and yet it breaks one that used to pass
workspace: acme
replay: replies.jsonl
