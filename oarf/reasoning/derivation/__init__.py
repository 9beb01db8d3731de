"""From beliefs and limits to rewards, in four stages: schemas, priorities, constraints, rewards."""
