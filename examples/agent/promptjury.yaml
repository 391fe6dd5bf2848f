# The model's replies come from a recording of SmolLM2-1.7B-Instruct, so the example needs no key and no network.
# The tools are real code, and run each time. `--model PROVIDER/MODEL` asks a live model instead.
replay: replies.jsonl
