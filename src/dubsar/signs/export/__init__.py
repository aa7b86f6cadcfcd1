"""What `signs export` publishes."""
