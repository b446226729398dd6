"""What the app's server does for each request: exceptions, logs, SQL, mail and templates."""
