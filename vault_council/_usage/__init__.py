"""Reads the usage windows of subscriptions, and schedules work by them."""
