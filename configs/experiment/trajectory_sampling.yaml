# Sutton and Barto, figure 8.8.
runs: 200 # random tasks
states: 1000 # the left panel
branching: [1, 3, 10]
large_states: 10000 # the right panel
large_branching: [1]
updates_per_state: 20
checkpoints: 40 # exact evaluations of the greedy policy along each curve
epsilon: 0.1
