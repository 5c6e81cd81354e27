# Not a manifest, so it is skipped.
replicas: 2
