"""Turns users' files and queries into frames of text. Every command reads tables here."""
