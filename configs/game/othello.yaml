name: othello
