"""What researchers may not see: blinded answers, and the IDs of participants."""
