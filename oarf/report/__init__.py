"""The report: one offline page on a rule and the evidence for it."""
