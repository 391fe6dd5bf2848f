prompts:
  - 'Inline: {{ topic }}'
  - {label: loose, raw: 'Missing [{{absent}}] {{facts | dump}} {{numbers}} {{facts.length}} {% if none_yet %}empty is true{% endif %}'}
  - {label: renamed, raw: 'Order {{id}} on {{topic}}'}
  - {label: cold, raw: 'Cold {{topic}}', config: {temperature: 0.1}}
  - file://prompts/plain.txt
  - file://prompts/several.txt
  - file://prompts/notes.md
  - file://prompts/chat.json
  - file://prompts/chat.yaml
  - file://prompts/history.json
  - '[{"role": "system", "content": "Inline turns"}, {"role": "user", "content": "{{topic}}"}]'
  - file://prompts/build.cjs
  - file://prompts/build.py:turns
providers:
  - openai:chat:m
  - {id: 'openai:chat:n', config: {temperature: 0.7, max_tokens: 50, seed: 3, stop: [END]}}
defaultTest:
  vars:
    facts: [{role: user, content: Hi}, {role: assistant, content: 'Hello "you"'}]
    numbers: [1, 2.0]
    none_yet: []
    source: file://source.txt
  assert: [{type: contains, value: '{{topic}}'}]
tests:
  - vars: {name: plain, topic: tea, id: 7}
  - vars:
      name: quotes
      id: A-1
      topic: |
        "{{name}}" & <more>
        on two lines
