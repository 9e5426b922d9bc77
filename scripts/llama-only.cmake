# Read by CMake while it builds llama-cpp-python. That package forces llama.cpp's "common"
# library on in the cache, yet never loads it; a plain variable outranks the cache.
set(LLAMA_BUILD_COMMON OFF)
