"""Decides who answers for a change. Each rule goes from facts to a reason in words."""
