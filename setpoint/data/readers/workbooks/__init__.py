"""The sheets of xlsx, xls and ods files, as their user sees them."""
