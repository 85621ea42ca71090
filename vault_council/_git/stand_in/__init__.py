"""The small git repository that a job finds in its workspace, in place of the person's own."""
