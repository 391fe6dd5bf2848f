prompts: ['Say:{{reply}}']
providers: [openai:chat:m]
defaultTest:
  options:
    provider: {text: 'openai:chat:judge', embedding: 'openai:embedding:letters'}
tests: file://rows.csv
