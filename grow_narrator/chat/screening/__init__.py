"""What is done with every message before it is routed: is anyone in danger, and is it in English?"""
