"""Monte Carlo tree search. simulation.py has the loop: select, expand, evaluate, back up."""
