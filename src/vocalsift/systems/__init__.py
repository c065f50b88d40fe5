"""Features, a selector and a learner as one thing, for evaluation and prediction alike."""
