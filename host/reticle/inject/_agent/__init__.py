"""What the app does for each unit of work: exceptions, logs, SQL, jobs, calls, mail and templates."""
