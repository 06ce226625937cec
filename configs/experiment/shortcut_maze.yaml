# Sutton and Barto, figure 8.5.
problem: shortcut_maze # or a file, or gym:ID
gamma: null # the discount; null keeps the problem's own
step_limit: null # cuts each episode short
runs: 30
steps: 6000
planning_steps: 50
kappa: 1.0e-3 # the weight of the exploration bonus
alpha: 1.0
epsilon: 0.1
stochastic: false
