# Sutton and Barto, example 8.4.
problem: dyna_maze # or a maze file
gamma: null # the discount; null keeps the problem's own
step_limit: null # cuts each episode short
runs: 10
sizes: 8 # each has twice the states of the last
planning_steps: 5
theta: 1.0e-6 # must be below the start's value, which is 2e-4 in the largest maze
alpha: 1.0 # the maze is deterministic, so a full step is an expected update
epsilon: 0.1
stochastic: false
slack: 0.2 # a greedy path this much longer than the shortest counts as found
max_episodes: 5000
