method: alphazero
recipe: fast
seed: 0
workers: 1
device: auto
game:
  name: go
  path: null
  size: 4
  komi: null
  rows: null
  cols: null
  line: null
  swap: null
run:
  dir: '3'
  minutes: null
  games: 30
  from: null
  keep: 30
net:
  blocks: 1
  channels: 8
  pooling: 1
  history: 0
  hints: true
  tactics: true
  extra_heads: true
  path: null
  inference: auto
search:
  name: gumbel
  simulations: 24
  c_puct: 1.1
  first_play: 0.15
  score_weight: 0.2
  proofs: true
  policy: true
  prior_temperature: 1.0
  path: null
  noise: 0.25
  candidates: 8
  value_scale: 0.5
  lam: 0.5
  virtual_loss: 1
  expand_after: 1
  rollouts: learned
  rollout_threads: null
play:
  parallel: 4
  temperature: 1.0
  random_share: 0.3
  shortlist: true
  lopsided: 0.8
  resign: false
replay:
  capacity: 2000000
  window: 1000
  growth: 0.15
  outcome_weight: 0.3
  lam: 0.92
  max_age: 30
  priority: 0.0
  correction: 1.0
train:
  batch: 64
  reuse: 4.0
  optimizer: muon
  rate: 0.003
  muon_rate: 0.015
  final_rate: 0.1
  weight_decay: 0.02
  average: 150
  value_weight: 1.5
  precision: auto
  loss_path: null
  optimizer_path: null
eval:
  games: 120
  gate: false
runtime:
  name: local
  address: null
  gpus: 0.0
  patience: 60.0
