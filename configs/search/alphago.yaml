# APV-MCTS with the constants of Silver et al. (2016), which suit many thousands of simulations a move.
name: apv
lam: 0.5
c_puct: 5.0
virtual_loss: 3
expand_after: 40
prior_temperature: 0.67
value_bonus: 0.0
first_play: null
score_weight: 0.0
proofs: false
