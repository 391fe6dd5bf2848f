"""What turns a case into a transcript."""
