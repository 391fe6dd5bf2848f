# The handbook and the cases are model-written, and the cases are model-labelled.
description: The help desk answers from the right page of the handbook
target: help_desk

cases:
  - {id: free-returns, question: "Are returns free?", fact: 30 days, pages: [returns]}
  - {id: refund-method, question: "Which payment method do refunds go to?", fact: original payment, pages: [returns]}
  - {id: engraved, question: "Can I return an engraved ring?", fact: cannot be returned, pages: [returns]}
  - {id: damaged, question: "My parcel arrived damaged. What now?", fact: Send a photo, pages: [returns]}
  - {id: standard, question: "How many days does standard shipping take?", fact: three to five, pages: [shipping]}
  - {id: express, question: "What does express shipping cost?", fact: 9 euros, pages: [shipping]}
  - {id: abroad, question: "Do you ship abroad?", fact: European Union, pages: [shipping]}
  - {id: tracking, question: "When do I get a tracking number?", fact: by email, pages: [shipping]}
  - {id: reset-time, question: "How long do I have to reset a forgotten password?", fact: one hour, pages: [account]}
  - {id: delete, question: "How do I delete my account?", fact: Privacy, pages: [account]}
  - {id: newsletter, question: "How do I stop the newsletter?", fact: unsubscribe, pages: [account]}
  - {id: paypal, question: "Can I pay with PayPal?", fact: PayPal, pages: [payment]}
  - {id: invoice, question: "Where is my invoice?", fact: order history, pages: [payment]}
  - {id: discount, question: "Where do I enter a discount?", fact: basket, pages: [payment]}
  - {id: warranty, question: "How long is the warranty on electronics?", fact: two years, pages: [payment]}
  - {id: mastercard, question: "Is Mastercard accepted?", fact: Mastercard, pages: [payment]}

assertions:
  - {type: contains, label: has_the_fact, value: "{{fact}}"}
  - type: retrieval
    label: right_page
    retrieved: response.metadata.pages
    relevant: case.pages
    measure: mrr
    threshold: 50

verdict: {passing_threshold: 0.8, regression: fail}
