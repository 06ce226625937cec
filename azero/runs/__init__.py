"""A resumable run, for any method: its folder, its loop, and its workers."""
