prompts:
  - '[{"role": "system", "content": "Only {{reply}}"}]'
  - '[{"role": "user", "content": {{reply | dump}} }]'
  - '[{"role": "user", "content": "a"}, {"role": "user", "content": " {{reply}} "}]'
  - '[{"role": "user", "content": "a"}, {"role": "assistant", "content": "{{reply}}"}]'
  - '[{"role": "system", "content": "{{absent}}"}, {"role": "user", "content": "{{reply}}"}]'
  - file://skill.md
providers: [openai:chat:m]
defaultTest:
  assert: [{type: contains, value: Oslo}]
tests:
  - vars: {name: plain, reply: Oslo}
  - vars: {name: quotes, reply: "a \"b\" \\ <c> & 'd'\nline"}
