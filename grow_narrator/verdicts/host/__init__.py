"""The bottom layer: errors, folders, files, downloads, the LAN rule and the runtimes' libraries."""
