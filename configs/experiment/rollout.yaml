# Rollout against its base policy, which is uniformly random.
problem: dyna_maze # or a file, or gym:ID
gamma: null # the discount; null keeps the problem's own
step_limit: 200 # cuts each episode short
runs: 20 # episodes
rollouts: [1, 3, 10, 30, 100, 300]
depth: 25 # adds a curve for rollouts that are cut off here; null leaves it out
