"""The machine: errors, folders, files, downloads, the LAN rule, model runtimes and the NPU lock."""
