"""The language models: llama.cpp in this process, a server on the LAN, and the NPU."""
