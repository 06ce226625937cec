# @package _global_
# The fast recipe, with less training, since each of MuZero's samples is several positions.
recipe: muzero
net:
  pooling: 0
train:
  reuse: 1.5
  batch: 96
