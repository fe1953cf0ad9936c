"""What package managers make of manifests, workspaces and lockfiles."""
