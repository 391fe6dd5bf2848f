# yaml-language-server: $schema=../../../.schemas/suite.json
description: "$NAME"
dataset:
  ref: null  # pin one before a run, such as "@$WORKSPACE/$NAME-cases@1.0.0"
prompt:
  inputMapping:
    files:
$FILES
judges: []
assertions:
  - $CHECK
verdict:
  passingThreshold: 0.8
