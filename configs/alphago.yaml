# The default values are those of the dataclasses in azero/alphago/settings.py.
defaults:
  - alphago_schema
  - game: go9
  - search: null
  - _self_
