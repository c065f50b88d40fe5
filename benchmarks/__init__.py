"""Speed and accuracy, measured beside the peers. See docs/results.md."""
