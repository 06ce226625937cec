defaults:
  - bench_schema
  - game: go9
  - _self_
