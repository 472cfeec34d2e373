"""Turns rows of text into typed patients, visits, facts, reports and specimens."""
