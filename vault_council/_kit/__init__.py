"""The kit: the dashboards, templates and other files that we put in a vault for the person."""
