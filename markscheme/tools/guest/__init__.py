"""The Python tool inside a jail. It is sent as source, and uses only Python 3.10's library."""
