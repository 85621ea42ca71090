"""Follows the council folder and the projects' folders when the person moves them."""
