"""A language model on the RK3588's NPU, through Rockchip's RKLLM library."""
