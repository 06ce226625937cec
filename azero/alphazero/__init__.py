"""AlphaZero: self-play, the replay, the loss and the learner."""
