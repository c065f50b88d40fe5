"""From a configuration to files: the checked corpus, the plan of a run, and its jobs."""
