defaults:
  - muzero_schema
  - recipe: muzero
  - game: go9
  - search: null
  - runtime: null # Ray where it is installed, and otherwise local
  - _self_
