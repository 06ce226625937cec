# Sutton and Barto, figure 8.2.
problem: dyna_maze # or a file, or gym:ID
gamma: null # the discount; null keeps the problem's own
step_limit: null # cuts each episode short
runs: 30
episodes: 50
planning_steps: [0, 5, 50]
alpha: 0.1
epsilon: 0.1
stochastic: false # true models outcomes by their frequencies
