"""One module for each database driver. The ORMs are hooked only for connections that no driver's hook has."""
