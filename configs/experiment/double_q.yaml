# Q-learning and Double Q-learning against Dyna-Q, with value maps and policies.
problem: dyna_maze # or a file, or gym:ID
gamma: null # the discount; null keeps the problem's own
step_limit: null # cuts each episode short
runs: 30
episodes: 100
planning_steps: 5
alpha: 0.1
epsilon: 0.1
stochastic: false # true models outcomes by their frequencies
