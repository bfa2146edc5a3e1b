"""What changes or checks a recommender. `Recommender` imports each module when it is first needed."""
