- type: function
  function:
    name: weather
    description: The weather in a city.
    parameters: {type: object, properties: {city: {type: string}}, required: [city]}
- type: function
  function: {name: time}
- type: function
  function:
    name: book
    parameters:
      type: object
      properties: {guest: {$ref: '#/$defs/name'}}
      $defs: {name: {type: string}}
