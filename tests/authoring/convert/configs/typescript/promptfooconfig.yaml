prompts: [file://prompt.ts]
providers: [openai:chat:m, file://provider.ts]
tests:
  - vars: {name: short, reply: Oslo}
    assert: &is_short [{type: javascript, value: 'file://checks.ts:isShort', transform: 'file://checks.ts:lastWord'}]
  - vars: {name: long, reply: Copenhagen}
    assert: *is_short
