name: tictactoe
