providers:
  help_desk:
    type: python
    function: help_desk.answering:answer
    python: .venv/bin/python
    setup: [python, -m, help_desk.indexing]
