"""PostgreSQL on a stage: copies of its databases, and the relay that keeps each connection on one."""
