"""Learners. Each only searches; what it finds is frozen into a form from `glasswood.models`."""
