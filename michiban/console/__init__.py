"""The operators' console: its pages, its sign-in and the routes that only it uses."""
