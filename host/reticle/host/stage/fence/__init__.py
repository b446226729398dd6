"""The fence that the kernel holds around a stage's commands. What runs behind it needs only the standard library."""
