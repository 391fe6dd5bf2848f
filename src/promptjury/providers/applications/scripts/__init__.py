"""Scripts that run in processes of their own. They import nothing but the standard library."""
