# Monte Carlo tree search with UCB and with epsilon-greedy selection.
problem: dyna_maze # or a file, or gym:ID
gamma: null # the discount; null keeps the problem's own
step_limit: 200 # cuts each episode short
runs: 20 # episodes
simulations: [10, 30, 100, 300, 1000]
exploration: 0.1 # UCB's constant
epsilon: 0.1
depth: null # a simulation's most steps; null goes on until the discount is negligible
drawn_selection: ucb # or epsilon
drawn_simulation: 8 # the one that is drawn phase by phase
