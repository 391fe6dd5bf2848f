# yaml-language-server: $schema=../../../.schemas/suite.json
description: "$NAME"
dataset:
  ref: null  # pin one before a run, such as "@$WORKSPACE/$NAME-cases@1.0.0"
prompt:
  inputMapping:
    files:
$FILES
judges:
# A judge is a prompt version too. It runs where an expression reads it, as in `judge.quality.score > 0.7`.
#   - alias: quality
#     prompt: "@$WORKSPACE/grader@1.0.0"
#     inputMapping:
#       files:
#         - {file: userPrompt, role: user, inputs: {answer: output}}
assertions:
  - $CHECK
verdict:
  passingThreshold: 0.8  # from 0 to 1; without it nothing gates
