prompts: ['Q: {{question}}']
providers:
  - echo
  - {id: 'file://provider.cjs', label: javascript, config: {ending: '!'}}
  - {id: 'file://provider.py', label: python, config: {ending: '?'}}
  - {id: 'file://provider.py:structured', label: structured}
  - 'exec: python3 script.py'
  - id: https
    label: plain http
    config:
      url: '{{env.APP_URL}}/chat/completions'
      method: POST
      headers: {Content-Type: application/json}
      body: {model: app, messages: [{role: user, content: '{{prompt}} ({{name}})'}]}
      transformResponse: json.choices[0].message.content
  - id: https
    label: http with code
    config:
      url: '{{env.APP_URL}}/chat/completions'
      method: POST
      headers: {Content-Type: application/json}
      body: '{"model": "app2", "messages": [{"role": "user", "content": "{{prompt}}"}]}'
      transformResponse: (json) => json.choices[0].message.content.toUpperCase()
tests:
  - {vars: {name: exact, question: tea}, assert: [{type: equals, value: 'Q: tea'}]}
  - {vars: {name: ending, question: tea}, assert: [{type: contains-any, value: ['!', '?']}]}
  - {vars: {name: quotes, question: 'a "b"'}, assert: [{type: contains, value: 'a "b"'}]}
  - {vars: {name: object, question: tea}, assert: [{type: javascript, value: "output.asked === 'tea'"}]}
  - {vars: {name: compact, question: tea}, assert: [{type: contains, value: '"asked":"tea"'}]}
