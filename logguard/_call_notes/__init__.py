"""The notes on library calls that have overridden the application's set-up."""
