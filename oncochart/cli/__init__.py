"""The command line. Commands parse arguments, call the public API and print."""
