# Replies come from a recording of SmolLM2-1.7B-Instruct, so the example needs no key and no network.
# `--model PROVIDER/MODEL` asks a live model instead, and `--record replies.jsonl` records again.
replay: replies.jsonl
