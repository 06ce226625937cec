defaults:
  - evaluate_schema
  - game: null # by default, the one that the checkpoints were trained on
  - search: null
  - _self_
