"""How a model is told of its tools, how it calls them, and how it is shown their results.

base.py       what the tool loop asks of a syntax
template.py   the chat template's own, such as `<tool_call>`
fenced.py     blocks of code, for a model whose template has none
choice.py     which of the two a model gets
"""
