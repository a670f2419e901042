"""Index earlier statements as premises, and select, apply and numerically test those that may justify a step."""
