# Heuristic search by depth, from a heuristic that is the true value plus noise.
problem: branching # or a file, or gym:ID
gamma: null # the discount; null keeps the problem's own
step_limit: 200 # cuts each episode short
runs: 300 # episodes, each with its own heuristic
depths: [1, 2, 3, 4, 5, 6]
noise: 2.0 # the standard deviation of the heuristic's error
