"""What the speed benchmark and the gate's benchmark share."""
