"""Rewards, rules, evidence and patterns as individuals, in the sidecar files of a shop."""
