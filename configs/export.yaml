defaults:
  - export_schema
  - game: null # by default, the one that the checkpoint was trained on
  - search: null
  - _self_
