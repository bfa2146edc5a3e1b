"""The experiments of the two papers. Run them with scripts/reproduce_papers.py."""
