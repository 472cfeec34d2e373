"""The steps of the pipeline. Each module registers one spaCy factory, named `oncochart_*`."""
