"""Rewards, rules and evidence as individuals, in the files that oarf keeps beside a shop."""
