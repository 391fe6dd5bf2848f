assert:
  - {type: not-icontains, value: banned}
