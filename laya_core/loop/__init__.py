"""The review loop: doubtful answers are queued, labelled, and trained on."""
