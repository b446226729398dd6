"""Works out from a project's files how its app is started."""
