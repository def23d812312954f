"""Which columns hold the projects and which the tags, for files, frames and tables alike."""
