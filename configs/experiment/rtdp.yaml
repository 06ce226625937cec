# Sutton and Barto, example 8.6.
problem: racetrack # or a file, or gym:ID
gamma: null # the discount; null keeps the problem's own
step_limit: 1000 # cuts each episode short
slip: 0.1 # on a racetrack, the chance that an acceleration fails
runs: 25
episodes: 4000
initial: 0.0 # RTDP needs this to be no less than any true value
tolerance: 1.0e-4 # value iteration stops at changes this small
test_episodes: 500 # of each greedy policy
