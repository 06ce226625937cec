"""Self-play training: workers, replay, the learner and the run folder."""
