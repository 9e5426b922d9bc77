"""The chat APIs of OpenAI and Ollama, so that their clients work unchanged."""
