"""Tables of orders: one row a step, or one row an order."""
