"""Datasets on disk: manifests, readers, downloads, bearing geometry and the simulator."""
