name: gomoku
