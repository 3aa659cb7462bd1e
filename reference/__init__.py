"""The mathematics of linear regression, on NumPy alone."""
