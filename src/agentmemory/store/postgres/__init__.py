"""The store on PostgreSQL, which any number of servers share. Each tenant has a schema."""
