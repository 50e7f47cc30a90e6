"""For step 3: says whose code a module is, the application's or a library's."""
