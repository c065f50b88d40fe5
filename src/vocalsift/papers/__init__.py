"""The two papers: for each, its experiments, tables, figures and quoted numbers."""
