"""Makes the plan of one environment on one platform."""
