"""What the page works on: a folder, its scenario files, their plants and their results. It knows no HTTP."""
