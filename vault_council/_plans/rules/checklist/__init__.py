"""Splits a plan that its author has already divided into checkboxes or task sections."""
