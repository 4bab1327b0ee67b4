"""These steps pack an environment as an OCI image."""
