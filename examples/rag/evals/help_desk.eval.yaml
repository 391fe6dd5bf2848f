# The cases are model-written and model-labelled.
description: The help desk answers from what it retrieved
target: help_desk

cases:
  - {id: returns, question: "Are returns free?", fact: 30 days}
  - {id: express, question: "What does express shipping cost?", fact: 9 euros}
  - {id: refund, question: "Which payment method do refunds go to?", fact: original payment method}
  - {id: reset-link, question: "How long is the reset link valid?", fact: one hour}
  - {id: unknown, question: "Do you sell gift cards?", fact: does not say}

assertions:
  - {type: contains, label: has_the_fact, value: "{{fact}}"}
  - {kind: expression, label: few_passages, expression: "response.metadata.passages.size() <= 2"}
  - {type: rubric_judge, label: faithful, template: faithfulness, context: "{{response.metadata.passages}}"}

verdict: {passing_threshold: 1.0}
