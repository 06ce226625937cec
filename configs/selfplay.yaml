# The default values are those of the dataclasses in azero/alphazero/settings.py.
defaults:
  - selfplay_schema
  - recipe: fast
  - game: go9
  - search: null
  - runtime: null # Ray where it is installed, and otherwise local
  - _self_
