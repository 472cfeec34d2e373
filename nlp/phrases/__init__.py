"""What a report's findings imply: the n-gram decision tree, and a calibrated model beside it."""
