"""What the workflow must run, and what makes each result out of date."""
