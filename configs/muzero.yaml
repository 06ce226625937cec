defaults:
  - muzero_schema
  - recipe: muzero
  - game: go9
  - search: null
  - runtime: ray
  - _self_
