"""Calls between the tests and the program, as if they shared a process. In `Stack().push(xs)`:

stand_ins.py         `Stack` and its instance are stand-ins, which pass on what is done to them
trusted_endpoint.py  passes on nothing that would show the program an expected value
endpoint.py          asks the other side for the call, and answers it while waiting
codec.py             writes the call as JSON, with a copy of `xs` whose changes are sent back
values.py            says how a list, or any other standard type, is taken apart and rebuilt
"""
