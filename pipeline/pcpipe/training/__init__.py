"""Training, as a stream of epochs that knows nothing of Ray or MLflow."""
