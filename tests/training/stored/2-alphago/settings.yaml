stage: supervised
sgf: []
replay: t
teacher: null
held_out: 0.05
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
  dir: alphago
  minutes: 20.0
minutes:
  games: null
  supervised: null
  rollout: null
  reinforcement: null
  value: null
epochs:
  supervised: 1.0
  rollout: 16.0
  value: 8.0
net:
  blocks: 1
  channels: 8
  history: 0
  hints: true
  tactics: true
  extra_heads: true
  dynamics: false
  dynamics_blocks: null
  path: null
  inference: auto
train:
  batch: 32
  reuse: 4.0
  optimizer: muon
  rate: 0.003
  muon_rate: 0.015
  final_rate: 0.1
  weight_decay: 0.02
  average: 150
  value_weight: 1.5
  ownership_weight: 2.0
  score_weight: 0.5
  unroll: 3
  board_weight: 10.0
  precision: auto
  loss_path: null
  optimizer_path: null
reinforce:
  games: 128
  rate: 0.1
  temperature_rate: 4.0
  sharpen: 0.0
  pool_every: 10
  test_games: 400
study:
  games: 40
  seconds: 0.02
  positions: 100
  rollouts: 32
  zero: null
search:
  name: apv
  simulations: 400
  c_puct: 1.1
  first_play: 0.15
  score_weight: 0.2
  proofs: true
  candidates: 8
  value_scale: 0.5
  noise: 0.25
  concentration: 10.83
  policy: true
  prior_temperature: 1.0
  lam: 0.5
  virtual_loss: 1
  expand_after: 1
  rollouts: learned
  rollout_threads: null
