# @package _global_
# The algorithm of Silver et al. (2018), at a size that a laptop can run.
recipe: alphazero
game:
  sizes: []
net:
  pooling: 0
  history: 7
  hints: false
  extra_heads: false
search:
  name: puct
  simulations: 100
  c_puct: 1.25
  first_play: null
  proofs: false
play:
  random_share: 0.0
  shortlist: false
  lopsided: 1.0
replay:
  window: 15000
  growth: 0.25
  outcome_weight: 1.0
train:
  optimizer: sgd
  rate: 0.05
  weight_decay: 0.0001
  value_weight: 1.0
  average: 1
