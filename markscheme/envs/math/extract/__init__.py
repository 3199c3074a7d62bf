"""Step one: find the answer that a reply commits to, in time linear in its length.

For "<think>Maybe 12.</think> After 3 days, she has $14. I hope that helps!":

    reply.py      drops the reasoning, and looks for a tag, then a box, then prose
    places.py     would read the last tag or box, but there is none
    prose.py      finds no "the answer is", so goes back from the last sentence
    sentence.py   chooses `$14`, because "after 3 days" only sets the scene
    mentions.py   gave it the candidates `3 days` and `$14`
    cues.py       finds no hedge, negation or retraction around it

Only one answer is ever put forward, and the gold's value plays no part in choosing it. So a reply
gains nothing by mentioning many. A reply that commits to none raises `NoAnswer`.
"""
