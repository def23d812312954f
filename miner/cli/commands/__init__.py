"""One module for each command. They import the API only when they run, to keep --help quick."""
