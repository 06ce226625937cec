# Sutton and Barto, figure 8.7.
runs: 200
branching: [2, 10, 100, 1000, 10000]
