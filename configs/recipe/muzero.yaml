# @package _global_
# The fast recipe, with learned rules (Schrittwieser et al., 2020).
recipe: muzero
net:
  dynamics: true
train:
  reuse: 1.5
  batch: 96
