defaults:
  judge: openai/gpt-5.4-mini
providers:
  help_desk: {type: python, function: "app.help_desk:answer"}
