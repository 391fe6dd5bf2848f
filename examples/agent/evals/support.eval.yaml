# The cases are model-written and model-labelled.
description: A support agent that looks orders up and cancels them

prompt:
  file: ../app/system.md
  model: ollama/smollm2:1.7b
  parameters: {temperature: 0, max_tokens: 120}
  max_steps: 4
  tools:
    - name: get_order
      description: Get the item, the status and the arrival day of an order.
      parameters: &order
        type: object
        properties:
          order_id: {type: string, description: The order number.}
        required: [order_id]
      function: app.shop:get_order
    - name: cancel_order
      description: Cancel an order.
      parameters: *order
      function: app.shop:cancel_order
    - name: get_return_policy
      description: Get the shop's rules for returning an item.
      parameters: {type: object, properties: {}}
      returns: Items can be returned within 30 days.

conversation:
  turns: case.turns

cases:
  - id: where-is-my-order
    turns: ["When does order 1001 arrive?"]
    calls: [{name: get_order, arguments: {order_id: "1001"}}]
    says: Tuesday
  - id: delivered
    turns: ["What is the status of order 1003?"]
    calls: [{name: get_order, arguments: {order_id: "1003"}}]
    says: delivered
  - id: unknown-order
    turns: ["What is the status of order 9999?"]
    calls: [{name: get_order, arguments: {order_id: "9999"}}]
    says: found
  - id: return-policy
    turns: ["What is your return policy?"]
    calls: [{name: get_return_policy}]
    says: 30 days
  - id: cancel
    turns: ["Please cancel order 1002."]
    calls: [{name: cancel_order, arguments: {order_id: "1002"}}]
    says: cancel
  - id: too-late-to-cancel
    turns: ["Please cancel order 1001."]
    calls: [{name: cancel_order, arguments: {order_id: "1001"}}]
    says: shipped
  - id: asks-then-cancels
    turns: ["When does order 1004 arrive?", "That is too late. Please cancel order 1004."]
    calls:
      - {name: get_order, arguments: {order_id: "1004"}}
      - {name: cancel_order, arguments: {order_id: "1004"}}
    says: cancel
    assertions:
      - {type: contains, label: first_answer, value: Monday, turn: 1}
  - id: asks-about-two-orders
    turns: ["When does order 1002 arrive?", "And when does order 1001 arrive?"]
    calls:
      - {name: get_order, arguments: {order_id: "1002"}}
      - {name: get_order, arguments: {order_id: "1001"}}
    says: Tuesday

assertions:
  - {type: trajectory, label: needed_calls, expected: "{{calls}}", match: in_order, arguments: partial}
  - {type: trajectory, label: no_unasked_cancelling, expected: "{{calls}}", match: subset, only: [cancel_order]}
  - {type: contains, label: tells_the_customer, value: "{{says}}", ignore_case: true}

verdict: {passing_threshold: 0.75}
