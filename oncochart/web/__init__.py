"""The workbench: pages over the same API that the command line calls."""
