"""Where and why games were lost, as the searches find it afterwards."""
