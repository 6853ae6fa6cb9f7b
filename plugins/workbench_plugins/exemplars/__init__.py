"""What `svm`, `local-learning` and `lstm` share: the samples they keep, and when they answer `unknown`."""
