"""Less work or less waiting for the same result. `shortcuts = false` switches all of them off.

For eight samples of one prompt, `shared_sampling` reads the prompt once while they are generated,
`early_scoring` scores them while other groups finish, and `packing` runs the prompt once in the
loss. `models` says which architectures allow that.
"""
