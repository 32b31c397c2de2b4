"""The only SQL: records, history, audit, jobs and migrations."""
