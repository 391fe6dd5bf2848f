prompts: [file://prompt.j2]
providers: [openai:chat:m]
defaultTest:
  options: {disableVarExpansion: true}
  assert: [{type: contains, value: 'Dear {{ who.trim() | upper }}'}]
tests:
  - vars: {name: full, who: ' Ann ', n: 2.5, text: "a/b é's\n\nlong line", tags: [a, b], order: {id: 7, paid: true}}
  - vars: {name: empty, who: Bo, n: 7, text: '', tags: [], order: {}, note: null}
