"""The 2016 AlphaGo pipeline: a supervised policy, a rollout policy, REINFORCE and a value network."""
