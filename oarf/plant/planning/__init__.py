"""When each open order will end: the forecast, its scenarios, and what is handed over."""
