"""`MCA` and `JointCA`, and what they share."""
