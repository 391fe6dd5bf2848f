prompts: ['Say {{reply}}']
providers: [openai:chat:m]
defaultTest:
  assert: [{type: icontains, value: '{{want}}'}]
tests: file://rows.csv
