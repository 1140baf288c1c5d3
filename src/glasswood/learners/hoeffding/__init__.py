"""Hoeffding trees (Domingos and Hulten 2000), which learn from each row once."""
