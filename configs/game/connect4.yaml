name: connect4
